//! Why models could not be aggregated.

use std::collections::BTreeMap;

/// What is wrong with each faulty client, by its index, worded to follow the client's name.
pub type Faults = BTreeMap<usize, String>;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// More than f clients are certainly faulty.
    #[error("{} clients are faulty", .0.len())]
    TooManyFaulty(Faults),
    /// Every client sent something that no update can be.
    #[error("no client sent an update")]
    NoUpdates(Faults),
    /// What is wrong with the server's own model.
    #[error("the server's model {0}")]
    Like(String),
    /// The call as a whole is at fault.
    #[error("{0}")]
    Invalid(String),
    /// The system refused memory for this many values.
    #[error("there is not enough memory for {0} values")]
    OutOfMemory(usize),
    /// The refusal of a rule.
    #[error(transparent)]
    Rule(byzopt::Error),
    /// A file could not be read or written, or has changed.
    #[error(transparent)]
    File(#[from] byzopt_formats::Error),
    /// The caller has asked for it through [`Progress`](crate::Progress).
    #[error("the work was stopped")]
    Stopped,
    /// What a [`Node`](crate::Node) gave as [`Failure::Server`](crate::Failure::Server).
    #[error(transparent)]
    Server(Box<dyn std::error::Error + Send + Sync>),
}

impl From<Error> for byzopt_formats::Error {
    fn from(cause: Error) -> Self {
        if let Error::File(cause) = cause { cause } else { Self::new(cause) }
    }
}

// The errors of readers and stores pass through the kernel, and come back as they were.
impl From<Error> for byzopt::Error {
    fn from(cause: Error) -> Self {
        Self::Custom(Box::new(cause))
    }
}

impl From<byzopt::Error> for Error {
    fn from(cause: byzopt::Error) -> Self {
        let byzopt::Error::Custom(cause) = cause else { return Self::Rule(cause) };
        cause.downcast().map_or_else(|other| Self::Rule(byzopt::Error::Custom(other)), |own| *own)
    }
}

pub(crate) fn require_few(faults: &Faults, f: usize) -> Result<()> {
    if faults.len() > f { Err(Error::TooManyFaulty(faults.clone())) } else { Ok(()) }
}

/// An empty vector with room for `length` values. Running out of memory is no abort.
pub(crate) fn room_for<V>(length: usize) -> Result<Vec<V>> {
    let mut values = Vec::new();
    values.try_reserve_exact(length).map_err(|_| Error::OutOfMemory(length))?;
    Ok(values)
}

/// `length` zeros, whose pages take no memory until they are written to.
pub(crate) fn zeros<V: bytemuck::Zeroable>(length: usize) -> Result<Vec<V>> {
    bytemuck::try_zeroed_vec(length).map_err(|()| Error::OutOfMemory(length))
}
