//! What the rules made of the files.

use std::path::Path;

use byzopt::Certificate;
use byzopt_formats::wording::count;
use byzopt_formats::{Result, write_vector};

use super::models::Model;
use super::rows::Floats;
use crate::aggregate::Report;

/// The result of a job.
pub enum Aggregate {
    /// Of one file with a row for each client.
    Row(Floats),
    /// Of one file for each client.
    Model(Model),
}

/// A run that has ended, while its updates are still in memory. It hides whether they are rows or
/// models, and in which precision.
pub(super) struct Finished<'a> {
    pub report: Report,
    pub aggregate: &'a dyn Fn() -> Result<Aggregate>,
    /// It is given the κ to test.
    pub certify: &'a dyn Fn(Option<f64>) -> Result<Certificate>,
}

impl Aggregate {
    /// Writes the file whole or not at all, and says how much it holds, as in `40 values`.
    pub fn write(&self, path: &Path) -> Result<String> {
        let length = match self {
            Self::Row(Floats::Single(row)) => write_vector(path, row).map(|()| row.len()),
            Self::Row(Floats::Double(row)) => write_vector(path, row).map(|()| row.len()),
            Self::Model(model) => return model.write(path),
        };
        Ok(count(length?, "value"))
    }
}
