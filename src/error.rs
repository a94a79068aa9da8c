//! What can go wrong, with the offending values.

use std::fmt;

/// Why a call was refused.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The rows, or the output slice, do not have the shape that the call needs.
    Shape(String),
    /// The text does not name a rule, or a parameter is out of range.
    Invalid(String),
    /// 2f ≥ n: no rule can tell the honest clients from the others.
    #[non_exhaustive]
    NoHonestMajority {
        /// The number of rows.
        n: usize,
        /// The number of Byzantine rows to tolerate.
        f: usize,
    },
    /// More than f rows hold a NaN or an infinity.
    #[non_exhaustive]
    TooManyFaulty {
        /// Their indices.
        rows: Vec<usize>,
        /// The number of Byzantine rows to tolerate.
        f: usize,
    },
    /// The rule cannot run on this number of rows.
    RowCount(String),
    /// A user's rule returned a NaN or an infinity, or one was given as the output to check.
    #[non_exhaustive]
    NonFiniteOutput {
        /// The first such column.
        column: usize,
    },
    /// The system refused the memory that the call needs.
    OutOfMemory {
        /// The size of the request that failed.
        bytes: usize,
    },
    /// The failure of a user's [`Rule`](crate::Rule).
    Custom(Box<dyn std::error::Error + Send + Sync>),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape(cause) | Self::Invalid(cause) | Self::RowCount(cause) => {
                out.write_str(cause)
            }
            Self::NoHonestMajority { n: 0, f } => write!(out, "there are no rows (n=0, f={f})"),
            Self::NoHonestMajority { n, f } => write!(
                out,
                "n={n} rows cannot tolerate f={f}: honest rows must be the majority (2f < n), \
                 so f can be at most {}",
                (n - 1) / 2
            ),
            Self::TooManyFaulty { rows, f } => {
                const SHOWN: usize = 20;
                let listed: Vec<String> = rows.iter().take(SHOWN).map(usize::to_string).collect();
                let plural = if rows.len() == 1 { "" } else { "s" };
                let more = if rows.len() > SHOWN { ", ..." } else { "" };
                write!(
                    out,
                    "{} faulty row{plural}, but f is {f}: NaN or infinity in row{plural} {}{more}",
                    rows.len(),
                    listed.join(", ")
                )
            }
            Self::NonFiniteOutput { column } => {
                write!(out, "the output is NaN or infinite in column {column}")
            }
            Self::OutOfMemory { bytes } => {
                write!(out, "out of memory: a request for {bytes} more bytes was refused")
            }
            Self::Custom(cause) => cause.fmt(out),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Custom(cause) => cause.source(),
            _ => None,
        }
    }
}

pub(crate) fn require_majority(n: usize, f: usize) -> Result<(), Error> {
    if f < n.div_ceil(2) { Ok(()) } else { Err(Error::NoHonestMajority { n, f }) }
}

pub(crate) fn require_output_length(found: usize, d: usize) -> Result<(), Error> {
    if found == d {
        return Ok(());
    }
    Err(Error::Shape(format!("the output has {found} values, but the rows have {d}")))
}

pub(crate) fn require_finite_output<T: num_traits::Float>(output: &[T]) -> Result<(), Error> {
    match output.iter().position(|value| !value.is_finite()) {
        Some(column) => Err(Error::NonFiniteOutput { column }),
        None => Ok(()),
    }
}
