//! A search for rows on which an aggregation rule breaks the (δ,κ)-robustness inequality.
//!
//! It knows nothing of a rule but its outputs. It can refute a κ, and can never prove one.
//!
//! ```
//! use byzopt_proofs::falsify::{Options, falsify};
//!
//! let report = falsify(&"tm".parse()?, &Options::new(9, 2).kappa(1000.0))?;
//! assert_eq!(report.refuted(), Some(true));
//!
//! let rows = byzopt::Rows::from_slices(report.rows())?;
//! let output = byzopt::aggregate(&rows, "tm", 2)?;
//! assert!(byzopt::certify(&rows, &output, 2, None)?.ratio >= report.ratio());
//! # Ok::<(), byzopt::Error>(())
//! ```

mod candidate;
mod length_scales;
mod moves;
mod options;
mod random;
mod report;
mod run;
mod scorer;
mod search;
mod simplify;
mod starts;

pub use options::Options;
pub(crate) use options::Restriction;
pub use report::Report;
pub use run::{falsify, falsify_fn};
