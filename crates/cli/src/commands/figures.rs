//! `byzopt figures`: redraw the figures.

use std::path::PathBuf;

use byzopt_formats::require_folder;
use byzopt_lab::Lab;
use clap::Args;

use super::arguments::examples;
use crate::error::Result;
use crate::outcome::Outcome;
use crate::{console, progress};

#[derive(Args)]
#[command(after_help = examples(&["figures --out figures --png"]))]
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
        require_folder(&self.out)?;
        let (lab, mut written) = (progress::lab().png(self.png), Vec::new());
        for name in Lab::figures() {
            console::note(format!("drawing {name}"));
            written.extend(lab.draw(name, &self.out)?);
        }
        Ok(Outcome::default().wrote(&written))
    }
}
