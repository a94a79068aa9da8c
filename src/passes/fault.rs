//! Why a pass stops.

use crate::error::Error;

/// A pass met a NaN or an infinity. The aggregator then finds the rows that hold one, drops them,
/// and runs the rule again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NonFinite;

/// Why a pass, and so the rule that asked for it, stopped.
#[derive(Debug)]
pub(crate) enum Fault {
    NonFinite,
    Refused(Error),
}

impl Fault {
    /// The error of a computation on rows that were found to be finite. Those give finite
    /// intermediate values, unless a reader gives other values the second time.
    pub(crate) fn on_finite_rows(self) -> Error {
        match self {
            Self::Refused(error) => error,
            Self::NonFinite => Error::Invalid("the rows changed while they were read".into()),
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
