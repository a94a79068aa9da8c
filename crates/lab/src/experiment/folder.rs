//! The folders of runs and sweeps: what they hold, and who may write there.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use byzopt_formats::{read_text, write_whole};

use super::checkpoint::{self, Checkpoint, Record};
use super::lock::lock;
use super::metrics::{self, Status};
use crate::config::{Config, Draft, Listing};
use crate::error::{Error, Result};

pub const CHECKPOINT: &str = "checkpoint.bin";
pub const METRICS: &str = "metrics.csv";
pub const LEARNT: [&str; 2] = ["x.npy", "y.npy"];
/// The file in which a run of hyper-cleaning lists what it has learnt.
pub const WEIGHTS: &str = "weights.csv";
pub const RUNS: &str = "runs";
pub const SUMMARY: &str = "summary.csv";

/// A kind of folder. Its config is written first, and opens with a mark that a user's file lacks.
pub struct Layout {
    command: &'static str,
    config: &'static str,
    outputs: &'static [&'static str],
    read: fn(&str, &Path) -> Result<Listing>,
}

pub const RUN: Layout = Layout {
    command: "run",
    config: "config.toml",
    outputs: &[CHECKPOINT, METRICS, LEARNT[0], LEARNT[1]],
    read: |text, file| Ok(Config::stored(text, file)?.listing()),
};

const CLEANING_RUN: Layout =
    Layout { outputs: &[CHECKPOINT, METRICS, LEARNT[0], LEARNT[1], WEIGHTS], ..RUN };

pub const SWEEP: Layout = Layout {
    command: "sweep",
    config: "sweep.toml",
    outputs: &[RUNS, SUMMARY],
    read: |text, file| Ok(Draft::parse(text, file)?.listing()),
};

impl Layout {
    /// The config's text and path, if `folder` is of this kind.
    pub fn stored(&self, folder: &Path) -> Option<(String, PathBuf)> {
        let file = folder.join(self.config);
        let text = read_text(&file).ok().filter(|text| text.starts_with(&self.mark()))?;
        Some((text, file))
    }

    /// Locks `folder` for an experiment with these settings, new or begun.
    pub fn claim(&self, folder: &Path, listing: &Listing) -> Result<File> {
        // Once before the lock, so that a refusal leaves nothing in a user's folder.
        self.is_begun(folder, listing)?;
        let lock = lock(folder)?;
        if !self.is_begun(folder, listing)? {
            let file = folder.join(self.config);
            write_whole(&file, |out| write!(out, "{}\n{listing}", self.mark()))?;
        }
        Ok(lock)
    }

    fn is_begun(&self, folder: &Path, listing: &Listing) -> Result<bool> {
        let refusal = |cause| Error::new(format!("{cause}. Choose another --out")).in_file(folder);
        if let Some((text, file)) = self.stored(folder) {
            let stored = (self.read)(&text, &file)?;
            return listing.require_same(&stored).map(|()| true).map_err(|e| e.in_file(folder));
        }
        if let Some(other) = [RUN, SWEEP].iter().find(|other| other.stored(folder).is_some()) {
            return Err(refusal(format!("the folder is in use by a {}", other.command)));
        }
        let mut names = self.outputs.iter().chain([&self.config]);
        match names.find(|name| fs::symlink_metadata(folder.join(name)).is_ok()) {
            Some(name) => Err(refusal(format!(
                "this is not the folder of a byzopt {}, and its {name} would be overwritten",
                self.command
            ))),
            None => Ok(false),
        }
    }

    fn mark(&self) -> String {
        format!("# Written by `byzopt {}`.", self.command)
    }
}

/// A run's folder, locked, with what its checkpoint says.
pub struct RunFolder {
    pub path: PathBuf,
    pub record: Record,
    /// The solver's saved state, until it is taken.
    pub state: Option<Vec<u8>>,
    _lock: File,
}

impl RunFolder {
    pub fn claim(path: &Path, config: &Config, table_sha256: Option<String>) -> Result<Self> {
        let (listing, file) = (config.listing(), path.join(CHECKPOINT));
        let layout = if config.is_cleaning() { CLEANING_RUN } else { RUN };
        let _lock = layout.claim(path, &listing)?;
        let Some(Checkpoint { record, state }) = checkpoint::read(&file)? else {
            let (config, status) = (listing.to_string(), Status::Unfinished);
            let record = Record { config, table_sha256, status, seconds: 0.0, metrics: Vec::new() };
            return Ok(Self { path: path.into(), record, state: None, _lock });
        };
        let stored = Config::stored(&record.config, &file)?.listing();
        listing.require_same(&stored).map_err(|error| error.in_file(path))?;
        if record.table_sha256 != table_sha256 {
            let cause = format!(
                "the table has changed since the run in {} began. Put it back, or choose another \
                 --out",
                path.display()
            );
            let table = config.learning().and_then(|learning| learning.source.data.table());
            return Err(Error::new(cause).in_file(table.unwrap_or(path)));
        }
        Ok(Self { path: path.into(), record, state: Some(state), _lock })
    }

    /// The checkpoint comes last: once it says that the run has ended, all other files are there.
    pub fn save(&self, state: &[u8]) -> Result<()> {
        metrics::write(&self.path.join(METRICS), &self.record.metrics)?;
        checkpoint::write(&self.path.join(CHECKPOINT), &self.record, state)
    }
}
