//! The contents of a file of updates.

use byzopt_formats::wording::quote;

/// At least one row, of at least one value.
#[derive(Debug)]
pub struct Updates {
    pub values: Values,
    pub clients: Clients,
}

/// The rows one after another, in the precision in which they are aggregated.
#[derive(Debug)]
pub enum Values {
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
    pub fn count(&self) -> usize {
        self.count
    }

    /// Each of `rows` by its index, and by its name and line where it has them.
    pub fn describe(&self, rows: &[usize]) -> Vec<String> {
        let describe = |&row: &usize| match (self.names.get(row), self.lines.get(row)) {
            (Some(name), Some(line)) => format!("{row} ({}, line {line})", quote(name)),
            (None, Some(line)) => format!("{row} (line {line})"),
            (_, None) => row.to_string(),
        };
        rows.iter().map(describe).collect()
    }
}
