//! The data sets of one run or sweep, each read once.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use byzopt_tasks::Dataset;
use sha2::{Digest, Sha256};

use crate::config::{Config, Problem, Source};
use crate::error::{Error, Result};
use crate::lab::Lab;

/// The reader refuses a longer table.
const MOST_HASHED: u64 = 1 << 31;

#[doc(hidden)]
pub struct Datasets<'a> {
    lab: &'a Lab,
    /// A user's table comes with its hash, because it may change between two starts of a run.
    read: Vec<(Source, Dataset, Option<String>)>,
}

impl<'a> Datasets<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        Self { lab, read: Vec::new() }
    }

    /// The rows, and their hash if they are a user's table.
    pub(crate) fn open(&mut self, source: &Source) -> Result<(Dataset, Option<String>)> {
        if let Some((_, rows, hash)) = self.read.iter().find(|(own, ..)| own == source) {
            return Ok((rows.clone(), hash.clone()));
        }
        let hash = |path| sha256(path).map_err(|cause| Error::unreadable(path, cause));
        let hash = source.data.table().map(hash).transpose()?;
        let (name, mut options) = (source.data.to_string(), source.options.clone());
        (options.folder, options.in_config) = (self.lab.data_dir.clone(), true);
        let rows = Dataset::load(&name, &options)?;
        rows.notes().iter().for_each(|note| self.lab.observer.note(&format!("{name}: {note}")));
        self.read.push((source.clone(), rows.clone(), hash.clone()));
        Ok((rows, hash))
    }

    /// Reads the data of a run, if it has any, and gives their hash if they are a user's table.
    pub(crate) fn table_sha256(&mut self, config: &Config) -> Result<Option<String>> {
        let Problem::Learning(source, _) = &config.problem else { return Ok(None) };
        Ok(self.open(source)?.1)
    }
}

fn sha256(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?.take(MOST_HASHED), &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
