//! What can go wrong before a run.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why data could not be read, or a problem not built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name or a choice is not valid, or does not suit the data.
    #[error("{0}")]
    Invalid(String),
    /// A file cannot be read, or does not hold what it should.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong, with the line and column where there are any.
        cause: String,
    },
    /// A published data set is in none of its usual places.
    #[error("{name} was not found. Looked in {places}. `byzopt data get {name}` downloads it")]
    #[non_exhaustive]
    Missing {
        /// The data set.
        name: &'static str,
        /// Where it was looked for.
        places: String,
    },
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}

/// `valid` must test for the allowed range, which a NaN is never in.
pub(crate) fn require(
    valid: bool,
    what: &str,
    range: &str,
    found: impl Display,
) -> Result<(), Error> {
    valid
        .then_some(())
        .ok_or_else(|| Error::Invalid(format!("{what} must be {range}, not {found}")))
}
