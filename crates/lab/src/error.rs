//! What can go wrong, and where.

use std::fmt;
use std::path::Path;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done. The message names the file and the line, where there are any.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(byzopt_formats::Error);

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(byzopt_formats::Error::new(cause))
    }

    pub(crate) fn unreadable(file: &Path, cause: std::io::Error) -> Self {
        Self(byzopt_formats::Error::unreadable(cause)).in_file(file)
    }

    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self(self.0.in_file(file))
    }

    /// Lines count from 1, as in an editor.
    pub(crate) fn at_line(self, line: usize) -> Self {
        Self(self.0.at_line(line))
    }
}

macro_rules! from_libraries {
    ($($library:ident),*) => {$(
        #[doc(hidden)]
        impl From<$library::Error> for Error {
            fn from(cause: $library::Error) -> Self {
                Self::new(cause)
            }
        }
    )*};
}

from_libraries!(byzopt, byzopt_fed, byzopt_formats, byzopt_tasks);
