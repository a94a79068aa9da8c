//! The data sets of one run or sweep, each read once.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use byzopt_tasks::Dataset;
use sha2::{Digest, Sha256};

use crate::config::Source;
use crate::error::{Error, Result};
use crate::lab::Lab;

/// The reader refuses a longer table.
const MOST_HASHED: u64 = 1 << 31;

#[doc(hidden)]
pub struct Datasets<'a> {
    lab: &'a Lab,
    read: Vec<Loaded>,
}

#[derive(Clone)]
pub(crate) struct Loaded {
    source: Source,
    pub rows: Dataset,
    /// The hash of a user's table, which may change between two starts of a run.
    pub sha256: Option<String>,
}

impl<'a> Datasets<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        Self { lab, read: Vec::new() }
    }

    pub(crate) fn open(&mut self, source: &Source) -> Result<Loaded> {
        if let Some(loaded) = self.read.iter().find(|loaded| loaded.source == *source) {
            return Ok(loaded.clone());
        }
        let hash = |path| sha256(path).map_err(|cause| Error::unreadable(path, cause));
        let sha256 = source.data.table().map(hash).transpose()?;
        let (name, mut options) = (source.data.name_or_path(), source.options.clone());
        options.folder.clone_from(&self.lab.data_dir);
        let rows = Dataset::load(name, &options)
            .map_err(|cause| Error::new(with_keys(&cause.to_string())))?;
        for note in rows.notes() {
            self.lab.observer.note(&format!("{name}: {}", with_keys(note)));
        }
        let loaded = Loaded { source: source.clone(), rows, sha256 };
        self.read.push(loaded.clone());
        Ok(loaded)
    }
}

/// The reader names its own options, which a config calls `table.label` and so on.
fn with_keys(message: &str) -> String {
    message.replace("the option `", "the key `table.")
}

fn sha256(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?.take(MOST_HASHED), &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
