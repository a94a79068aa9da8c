//! `byzopt figures` and `byzopt plot`: the project's figures, and those of a run or a sweep.

use std::path::PathBuf;

use byzopt_formats::require_folder;
use byzopt_lab::Lab;
use clap::Args;
use serde_json::json;

use super::arguments::examples;
use crate::outcome::{Outcome, Result};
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
        Ok(Outcome::new("", json!({})).wrote(&written))
    }
}

#[derive(Args)]
#[command(after_help = examples(&["plot out/rules --png"]))]
pub struct Plot {
    /// The --out of a run or a sweep, finished or not. The files go to DIR/plots
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Write PNG beside each SVG and CSV
    #[arg(long)]
    png: bool,
}

impl Plot {
    pub fn run(self) -> Result<Outcome> {
        Ok(Outcome::new("", json!({})).wrote(&progress::lab().png(self.png).plot(&self.folder)?))
    }
}
