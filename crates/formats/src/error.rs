//! Bad input: its cause and its place.

use std::path::{Path, PathBuf};
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. Each layer adds the part of the place that it knows.
#[derive(Debug)]
pub struct Error {
    cause: String,
    file: Option<PathBuf>,
    line: Option<usize>,
    column: Option<usize>,
    /// If the system refused.
    pub io: Option<io::ErrorKind>,
}

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { cause: cause.to_string(), file: None, line: None, column: None, io: None }
    }

    pub fn unreadable(cause: io::Error) -> Self {
        Self { io: Some(cause.kind()), ..Self::new(format!("cannot read it: {cause}")) }
    }

    pub fn unwritable(cause: io::Error) -> Self {
        Self { io: Some(cause.kind()), ..Self::new(format!("cannot write it: {cause}")) }
    }

    pub fn in_file(self, file: &Path) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    /// Lines count from 1, as in an editor.
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Columns count from 1, as in a spreadsheet.
    pub(crate) fn at_column(self, column: usize) -> Self {
        Self { column: Some(column), ..self }
    }
}

impl From<String> for Error {
    fn from(cause: String) -> Self {
        Self::new(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.file.as_ref().map(|file| file.display().to_string()),
            self.line.map(|line| format!("line {line}")),
            self.column.map(|column| format!("column {column}")),
        ];
        let place: Vec<String> = parts.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(out, "{}: ", place.join(", "))?;
        }
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
