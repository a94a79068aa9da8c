//! Byzantine-robust aggregation: combine the updates of n clients, any f of which may be hostile.
//!
//! ```
//! use byzopt::Rows;
//!
//! let updates = [[1.0, 2.0], [1.5, 2.5], [2.0, 3.0], [1e30, -1e30], [f32::NAN, 0.0]];
//! let rows = Rows::from_slices(&updates)?;
//! let value = byzopt::aggregate(&rows, "cwtm", 2)?;
//! assert_eq!(value, [1.75, 2.25]);
//! # Ok::<(), byzopt::Error>(())
//! ```
//!
//! - [`Rows`] borrows the updates, and [`RuleSpec`] names a rule.
//! - [`Aggregator`] runs a rule again and again, and reports the rows it dropped and the
//!   [`Guarantee`] that holds. Implement [`Rule`] to run a rule of your own.
//! - A [`RowReader`] gives rows in half precision, or rows that are not in memory.
//! - [`Weights`] let some clients count for more than others.
//! - [`check_subset`] and [`certify`] test an output against the (δ,κ)-robustness inequality.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `rayon` | yes | Threads, from the current rayon pool. Results do not depend on their number. |
//! | `nalgebra` | yes | `Rows::from_matrix_columns`. |
//! | `half` | yes | `Rows` of `half::f16` and `half::bf16` as a [`RowReader`]. |
//! | `exact` | no | `RuleSpec::exact`: the rules in rational arithmetic. |

// Imports run one way: floats, rows, passes, then the rules and the providers, then the aggregator
// and the certificate. The rules ask for passes, and the engine or a device provides them.
mod aggregator;
mod certificate;
#[doc(hidden)]
pub mod compiled;
mod context;
mod custom;
#[doc(hidden)]
pub mod device;
mod engine;
mod error;
mod floats;
#[doc(hidden)]
pub mod grammar;
mod guarantee;
#[cfg(feature = "half")]
mod halves;
mod memory;
mod parallel;
mod passes;
mod reader;
mod rows;
mod rules;
mod spec;
mod stages;
#[doc(hidden)]
pub mod stream;
mod weights;

pub use aggregator::{Aggregator, Report, aggregate};
pub use certificate::{
    Certificate, EXACT_SUBSET_LIMIT, SubsetCheck, certify, certify_weighted, check_subset,
    check_subset_weighted,
};
pub use context::Context;
pub use custom::Rule;
#[doc(hidden)]
pub use engine::{NetworkListing, sorting_networks};
pub use error::Error;
pub use floats::Real;
pub use guarantee::{Guarantee, kappa_lower_bound};
pub use reader::RowReader;
pub use rows::Rows;
pub use spec::RuleSpec;
pub use weights::{Weights, cap_weights};
