//! `byzopt plot`: figures and tables from the folder of a run or a sweep.

use std::path::PathBuf;

use clap::Args;

use crate::error::{Error, Result};
use crate::experiment::{self, Results, Status};
use crate::outcome::Outcome;
use crate::{console, files, plot};

#[derive(Args)]
#[command(after_help = super::examples(&["plot out/rules --png"]))]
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
        let results = self.load()?;
        let (runs, out) = (&results.runs, self.folder.join("plots"));
        let unfinished = runs.iter().filter(|run| run.status == Status::Unfinished).count();
        let diverged = runs.iter().filter(|run| run.status.cause().is_some()).count();
        for (number, status) in [(unfinished, "unfinished"), (diverged, "diverged")] {
            if number > 0 {
                let all = console::count(runs.len(), "run");
                console::warning(format!("{status}, and marked as such: {number} of {all}"));
            }
        }
        files::require_folder(&out)?;
        Ok(Outcome::default().wrote(&plot::write(&results, &out, self.png)?))
    }

    fn load(&self) -> Result<Results> {
        let refusal = |cause: &str| Error::new(cause).in_file(&self.folder);
        let unreadable = |cause| refusal(&format!("cannot read it as a folder: {cause}"));
        if self.folder.read_dir().map_err(unreadable)?.next().is_none() {
            return Err(refusal("the folder is empty; give the --out of a run or a sweep"));
        }
        let results = experiment::load(&self.folder)?;
        if results.runs.is_empty() {
            return Err(refusal("the sweep holds no runs; `byzopt sweep` starts them"));
        }
        Ok(results)
    }
}
