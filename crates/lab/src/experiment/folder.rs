//! The folders of runs and sweeps: what they hold, and who may write there.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use byzopt_formats::{read_text, remove_drafts, write_whole};

use super::checkpoint::{self, Checkpoint, Record};
use super::metrics::Status;
use crate::config::{Config, Draft, Listing};
use crate::error::{Error, Result};
use crate::text::write_csv;

pub const CHECKPOINT: &str = "checkpoint.bin";
pub const METRICS: &str = "metrics.csv";
pub const LEARNT: [&str; 2] = ["x.npy", "y.npy"];
/// The file in which a run of hyper-cleaning lists what it has learnt.
pub const WEIGHTS: &str = "weights.csv";
pub const RUNS: &str = "runs";
pub const SUMMARY: &str = "summary.csv";
/// It stays behind, empty: deleting it would let two processes lock two files of one name.
const LOCK: &str = ".byzopt.lock";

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
    read: |text, file| Ok(Listing::of(&Config::stored(text, file)?.keys)),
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
        if let Some((text, file)) = self.stored(folder) {
            return require_same(listing, &(self.read)(&text, &file)?, folder).map(|()| true);
        }
        if let Some(other) = [RUN, SWEEP].iter().find(|other| other.stored(folder).is_some()) {
            return Err(refusal(folder, format!("the folder is in use by a {}", other.command)));
        }
        let mut names = self.outputs.iter().chain([&self.config]);
        if let Some(name) = names.find(|name| fs::symlink_metadata(folder.join(name)).is_ok()) {
            let cause = format!("this is not the folder of a byzopt {}", self.command);
            return Err(refusal(folder, format!("{cause}, and its {name} would be overwritten")));
        }
        Ok(false)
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
        let (listing, file) = (Listing::of(&config.keys), path.join(CHECKPOINT));
        let layout = if config.is_cleaning() { CLEANING_RUN } else { RUN };
        let _lock = layout.claim(path, &listing)?;
        let Some(Checkpoint { record, state }) = checkpoint::read(&file)? else {
            let (config, status) = (listing.to_string(), Status::Unfinished);
            let record = Record { config, table_sha256, status, seconds: 0.0, metrics: Vec::new() };
            return Ok(Self { path: path.into(), record, state: None, _lock });
        };
        require_same(&listing, &(RUN.read)(&record.config, &file)?, path)?;
        if record.table_sha256 != table_sha256 {
            let cause = format!(
                "the table has changed since the run in {} began. Put it back, or choose another \
                 --out",
                path.display()
            );
            let table = config.keys.data.get().and_then(|data| data.table());
            return Err(Error::new(cause).in_file(table.unwrap_or(path)));
        }
        Ok(Self { path: path.into(), record, state: Some(state), _lock })
    }

    /// The checkpoint comes last: once it says that the run has ended, all other files are there.
    pub fn save(&self, state: &[u8]) -> Result<()> {
        write_csv(&self.path.join(METRICS), &self.record.metrics)?;
        checkpoint::write(&self.path.join(CHECKPOINT), &self.record, state)
    }
}

fn require_same(listing: &Listing, stored: &Listing, folder: &Path) -> Result<()> {
    let Some(changes) = listing.changes(stored) else { return Ok(()) };
    Err(refusal(folder, format!("the folder was started with a different config: {changes}")))
}

fn refusal(folder: &Path, cause: String) -> Error {
    Error::new(format!("{cause}. Choose another --out")).in_file(folder)
}

/// Creates and locks `folder`, and clears it of what a killed process was writing. The lock ends
/// when the returned file is dropped, or when the process ends in any way.
fn lock(folder: &Path) -> Result<File> {
    let refusal = |cause: String| Error::new(cause).in_file(folder);
    // Windows cannot lock a file that is open only for appending.
    let open =
        |()| File::options().create(true).write(true).truncate(false).open(folder.join(LOCK));
    let file = fs::create_dir_all(folder).and_then(open);
    let file = file.map_err(|cause| refusal(format!("cannot write to this folder: {cause}")))?;
    file.try_lock().map_err(|failure| match failure {
        TryLockError::WouldBlock => refusal("another byzopt process uses this folder".into()),
        TryLockError::Error(cause) => refusal(format!("cannot lock this folder: {cause}")),
    })?;
    remove_drafts(folder, Duration::ZERO);
    Ok(file)
}
