//! The contents of a file of updates.

use byzopt_formats::Error;
use byzopt_formats::wording::{count, list, quote};

/// At least one row, of at least one value.
#[derive(Debug)]
pub struct Updates {
    /// The rows, one after another.
    pub values: Floats,
    /// The number of rows.
    pub count: usize,
    /// The line of each row. Empty for a binary file.
    pub(super) lines: Vec<usize>,
    /// The name of each row. Empty if the file has none.
    pub(super) names: Vec<String>,
}

/// Values in the precision in which they are aggregated.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Floats {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Updates {
    /// Lists each of `rows` by its index, and by its name and line where it has them.
    pub(crate) fn describe(&self, rows: &[usize]) -> String {
        let describe = |&row: &usize| match (self.names.get(row), self.lines.get(row)) {
            (Some(name), Some(line)) => format!("{row} ({}, line {line})", quote(name)),
            (None, Some(line)) => format!("{row} (line {line})"),
            (_, None) => row.to_string(),
        };
        list("row", &Vec::from_iter(rows.iter().map(describe)))
    }

    /// The number of values in a row.
    pub(crate) fn width(&self) -> usize {
        match &self.values {
            Floats::Single(values) => values.len() / self.count,
            Floats::Double(values) => values.len() / self.count,
        }
    }

    /// Adds what only the file knows to a refusal of its rows.
    pub(crate) fn explain(&self, cause: crate::Error, f: usize) -> Error {
        let too_many = |rows: &[usize]| {
            let (faulty, rows) = (count(rows.len(), "faulty row"), self.describe(rows));
            format!("{faulty}, but f is {f}: a NaN, an infinity or an empty cell in {rows}")
        };
        Error::new(match (&cause, self.width()) {
            (crate::Error::Rule(byzopt::Error::TooManyFaulty { rows, .. }), _) => too_many(rows),
            (crate::Error::TooManyFaulty(faults), _) => {
                too_many(&Vec::from_iter(faults.keys().copied()))
            }
            (crate::Error::Rule(byzopt::Error::NoHonestMajority { n: 1, .. }), d @ 2..) => format!(
                "{cause}. The file is one row of {d} values; give each client a row or a file of \
                 its own"
            ),
            _ => cause.to_string(),
        })
    }
}
