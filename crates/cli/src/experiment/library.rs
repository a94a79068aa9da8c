//! The data sets of a command, each read once.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use byzopt_tasks::{DataOptions, Dataset};
use sha2::{Digest, Sha256};
use toml::Value;

use super::Config;
use super::config::plain;
use crate::console;
use crate::error::{Error, Result};

/// The reader refuses a longer table.
const MOST_HASHED: u64 = 1 << 31;

pub struct Library {
    folder: PathBuf,
    shelf: Vec<((String, DataOptions), Data)>,
}

pub struct Data {
    pub rows: Dataset,
    /// The SHA-256 of a user's table, which may change between two starts of a run.
    pub fingerprint: Option<String>,
}

impl Library {
    /// Published sets are looked for in `folder`.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, shelf: Vec::new() }
    }

    /// The data of a learning task.
    pub fn open(&mut self, config: &Config) -> Result<&Data> {
        let wanted = (config.text("data").to_owned(), self.options(config));
        let known = self.shelf.iter().position(|(source, _)| *source == wanted);
        let place = known.unwrap_or(self.shelf.len());
        if known.is_none() {
            let fingerprint = config.table().map(fingerprint).transpose()?;
            let rows = Dataset::load(&wanted.0, &wanted.1)
                .map_err(|cause| Error::new(with_keys(&cause.to_string())))?;
            for note in rows.notes() {
                console::note(format!("{}: {}", wanted.0, with_keys(note)));
            }
            self.shelf.push((wanted, Data { rows, fingerprint }));
        }
        Ok(&self.shelf[place].1)
    }

    fn options(&self, config: &Config) -> DataOptions {
        let ignored = config.get("table.ignore").and_then(Value::as_array);
        let mut options = DataOptions::default();
        options.folder.clone_from(&self.folder);
        options.label = config.get("table.label").map(plain);
        options.client = config.get("table.client").map(plain);
        options.ignore = ignored.into_iter().flatten().map(plain).collect();
        options.header = config.get("table.header").and_then(Value::as_bool);
        options.decimal_comma = config.get("table.decimal_comma").and_then(Value::as_bool);
        options.fold = config.get("table.fold").map_or(0, |_| config.whole("table.fold") as usize);
        options
    }
}

/// The reader names its own options, which a config calls `table.label` and so on.
fn with_keys(message: &str) -> String {
    message.replace("the option `", "the key `table.")
}

fn fingerprint(path: &Path) -> Result<String> {
    let hash = || {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let (mut hasher, mut file) =
            (Sha256::new(), BufReader::new(File::open(path)?).take(MOST_HASHED));
        while let piece @ [_, ..] = file.fill_buf()? {
            hasher.update(piece);
            let length = piece.len();
            file.consume(length);
        }
        Ok(format!("{:x}", hasher.finalize()))
    };
    hash().map_err(|cause| Error::new(format!("cannot read it: {cause}")).in_file(path))
}
