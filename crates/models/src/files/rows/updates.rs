//! The contents of a file of updates.

use byzopt_formats::wording::{list, quote};

/// At least one row, of at least one value.
#[derive(Debug)]
pub struct Updates {
    /// The rows, one after another.
    pub values: Floats,
    /// Who sent them.
    pub clients: Clients,
}

/// Values in the precision in which they are aggregated.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Floats {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// Who sent each row, as far as the file says.
#[derive(Debug, Default)]
pub struct Clients {
    pub(super) count: usize,
    /// Empty for a binary file.
    pub(super) lines: Vec<usize>,
    /// Empty if the file has none.
    pub(super) names: Vec<String>,
}

impl Clients {
    /// The number of rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Lists each of `rows` by its index, and by its name and line where it has them.
    pub(crate) fn describe(&self, rows: &[usize]) -> String {
        let describe = |&row: &usize| match (self.names.get(row), self.lines.get(row)) {
            (Some(name), Some(line)) => format!("{row} ({}, line {line})", quote(name)),
            (None, Some(line)) => format!("{row} (line {line})"),
            (_, None) => row.to_string(),
        };
        list("row", &Vec::from_iter(rows.iter().map(describe)))
    }
}
