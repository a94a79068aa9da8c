//! `byzopt plot`: figures and tables from the folder of a run or a sweep.

use std::path::PathBuf;

use clap::Args;

use super::arguments::examples;
use crate::error::Result;
use crate::outcome::Outcome;
use crate::progress::lab;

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
        Ok(Outcome::default().wrote(&lab().png(self.png).plot(&self.folder)?))
    }
}
