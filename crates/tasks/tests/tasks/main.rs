//! The tasks, splits and readers through the public interface.

mod fuzz;
mod learning;
mod linear;
mod npz;
mod published;
mod splits;
mod tables;

use byzopt_tasks::{DataOptions, Dataset, Error, Problem, Setup, Task};

fn digits() -> Dataset {
    Dataset::load("digits", &DataOptions::default()).unwrap()
}

/// Reads `content` from a file called `table.dat`.
fn table(content: impl AsRef<[u8]>, options: &DataOptions) -> Result<Dataset, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.dat");
    std::fs::write(&path, content).unwrap();
    Dataset::load(path.to_str().unwrap(), options)
}

/// A number that depends on every feature and label of the test rows, and through their
/// standardisation on the training rows.
fn fingerprint(data: &Dataset) -> f64 {
    let problem = Problem::new(data, &Setup::new(Task::HyperRepresentation, 1)).unwrap();
    let start = problem.start::<f64>();
    problem.score_test(&start.x, &start.y).unwrap().loss
}

#[track_caller]
fn assert_refused<V: std::fmt::Debug>(result: Result<V, Error>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}
