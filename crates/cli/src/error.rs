//! Bad input: its cause and its place.

use std::fmt;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a command could not do its job. Each layer adds the part of the place that it knows.
#[derive(Debug)]
pub struct Error(byzopt_formats::Error);

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(byzopt_formats::Error::new(cause))
    }

    pub fn in_file(self, file: &Path) -> Self {
        Self(self.0.in_file(file))
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(cause: E) -> Self {
        Self::new(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
