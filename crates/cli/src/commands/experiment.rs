//! The arguments that `run` and `sweep` share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::data::DataDir;
use crate::error::Result;
use crate::experiment::{Draft, Library};

#[derive(Args)]
pub struct Experiment {
    /// A preset's name, or a TOML file
    #[arg(value_name = "PRESET|FILE")]
    source: PathBuf,

    /// Change one key, as in rule=krum, step.x=0.1 or 'sweep.seed=[0,1]'
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// The folder for the results. The same command goes on from where it stopped
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,

    #[command(flatten)]
    data: DataDir,

    /// Time between checkpoints [default: 2, or more where they are slow to write]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub checkpoint_every: Option<Duration>,
}

impl Experiment {
    pub fn open(&self) -> Result<(Draft, Library)> {
        let mut draft = Draft::open(&self.source)?;
        self.set.iter().try_for_each(|argument| draft.set(argument))?;
        Ok((draft, Library::new(self.data.folder())))
    }
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("it must be a number of seconds, not negative")
}
