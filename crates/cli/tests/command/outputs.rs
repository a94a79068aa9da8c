//! Looking at what runs and sweeps leave in their folders, and stopping them half way.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use crate::harness::Folder;

pub type Row = BTreeMap<String, String>;

/// The rows of a CSV file, without the columns of time.
pub fn rows(file: &Path) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let mut rows: Vec<Row> = reader.deserialize().map(Result::unwrap).collect();
    rows.iter_mut().for_each(|row| row.retain(|name, _| !name.starts_with("seconds")));
    rows
}

pub fn column(file: &Path, name: &str) -> Vec<String> {
    rows(file).iter().map(|row| row[name].clone()).collect()
}

#[track_caller]
pub fn assert_same_run(first: &Path, second: &Path) {
    for name in ["x.npy", "y.npy", "config.toml"] {
        let [a, b] = [first, second].map(|folder| fs::read(folder.join(name)).unwrap());
        assert!(a == b, "{name} differs in {}", second.display());
    }
    assert_eq!(rows(&first.join("metrics.csv")), rows(&second.join("metrics.csv")));
}

/// A process that is killed, with no chance to tidy up, when this is dropped.
pub struct Doomed(Child);

impl Doomed {
    /// Starts a command that saves after every round, and waits until it changes `watched`.
    pub fn start(folder: &Folder, arguments: &str, watched: &str) -> Self {
        let read = || fs::read(folder.path(watched)).ok();
        let before = read();
        let mut command = folder.command(&format!("{arguments} --checkpoint-every 0"));
        let mut process =
            Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while read() == before {
            assert_eq!(process.0.try_wait().unwrap(), None, "it ended before it wrote {watched}");
            thread::sleep(Duration::from_millis(1));
        }
        process
    }
}

impl Drop for Doomed {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
