//! `byzopt figures`: redraw the figures.

use std::path::PathBuf;

use clap::Args;

use crate::error::Result;
use crate::figures::CATALOGUE;
use crate::outcome::Outcome;
use crate::{console, files};

#[derive(Args)]
#[command(after_help = super::examples(&["figures --out figures --png"]))]
pub struct Figures {
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "figures")]
    out: PathBuf,

    /// Write PNG beside each SVG and CSV
    #[arg(long)]
    png: bool,
}

impl Figures {
    pub fn run(self) -> Result<Outcome> {
        files::require_folder(&self.out)?;
        let mut written = Vec::new();
        for (name, figure) in CATALOGUE {
            console::note(format!("drawing {name}"));
            written.extend(figure()?.save(&self.out, name, self.png)?);
        }
        Ok(Outcome::default().wrote(&written))
    }
}
