//! What several commands share: arguments, their parsers, and the examples in the help.

use std::path::PathBuf;
use std::time::Duration;

use byzopt_lab::{Draft, Lab};
use clap::Args;

use crate::console::quote;
use crate::error::{Error, Result};
use crate::progress::lab;

#[derive(Args)]
pub struct DataDir {
    /// The folder of the published data sets [default: $BYZOPT_DATA, or else ./data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl DataDir {
    pub fn lab(&self) -> Lab {
        self.data_dir.iter().fold(lab(), Lab::data_dir)
    }
}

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
    checkpoint_every: Option<Duration>,
}

impl Experiment {
    pub fn draft(&self) -> Result<Draft> {
        let mut draft = Draft::open(&self.source)?;
        for argument in &self.set {
            let placed = |cause: &str| Error::new(format!("--set {}: {cause}", quote(argument)));
            let (key, value) = argument.split_once('=').ok_or(placed("write it as KEY=VALUE"))?;
            draft.set(key, value).map_err(|cause| placed(&cause.to_string()))?;
        }
        Ok(draft)
    }

    pub fn lab(&self) -> Lab {
        self.checkpoint_every.into_iter().fold(self.data.lab(), Lab::checkpoint_every)
    }
}

/// The end of a command's help. Each line is what follows `byzopt`.
pub fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".into(), |text, line| format!("{text}\n  byzopt {line}"))
}

/// The value parser of `--kappa`.
pub fn parse_kappa(text: &str) -> std::result::Result<f64, &'static str> {
    let kappa = text.parse().ok().filter(|kappa| (0.0..=f64::MAX).contains(kappa));
    kappa.ok_or("kappa must be a finite number, not negative")
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("it must be a number of seconds, not negative")
}
