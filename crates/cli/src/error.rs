//! Bad input: its cause and its place.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a command could not do its job. Each layer adds the part of the place that it knows.
#[derive(Debug)]
pub struct Error(byzopt_formats::Error);

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(byzopt_formats::Error::new(cause))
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
