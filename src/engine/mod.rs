//! The tuned machinery that the rules are composed of.
//!
//! A rule makes passes over a [`source::Source`], which hands it the rows one narrow
//! [`tile::Tile`] at a time. The other modules are the kernels that run on tiles.

pub(crate) mod around;
pub(crate) mod average;
mod columns;
mod differences;
pub(crate) mod distance;
pub(crate) mod fan;
pub(crate) mod gram;
mod merge;
pub(crate) mod mix;
mod network;
pub(crate) mod pairs;
pub(crate) mod parallel;
pub(crate) mod pull;
pub(crate) mod scale;
pub(crate) mod scratch;
pub(crate) mod screen;
pub(crate) mod simd;
pub(crate) mod source;
pub(crate) mod tile;
pub(crate) mod trim;

#[cfg(test)]
mod back_ends;

use crate::error::Error;

/// A kernel met a NaN or an infinity. The caller finds the rows, drops them and starts again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NonFinite;

/// Why a rule stopped.
#[derive(Debug)]
pub enum Fault {
    NonFinite,
    Refused(Error),
}

impl Fault {
    /// The error of a computation on rows that are known to be finite.
    pub(crate) fn on_finite_rows(self) -> Error {
        match self {
            Self::Refused(error) => error,
            Self::NonFinite => unreachable!("finite rows give finite intermediate values"),
        }
    }
}

impl From<NonFinite> for Fault {
    fn from(_: NonFinite) -> Self {
        Self::NonFinite
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}
