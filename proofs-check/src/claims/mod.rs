//! Statements of the two papers and of this project, each with a computation that tests it.
//!
//! ```
//! use byzopt_proofs::claims::{self, Verdict};
//!
//! let claim = claims::find("kappa-strict")?;
//! let outcome = claim.check(0);
//! assert!(outcome.verdict() == Verdict::Refuted && outcome.passed());
//! assert!(!claim.control(0).passed());
//! # Ok::<(), byzopt::Error>(())
//! ```

// Each group of modules imports only those above it.
mod types;

mod helpers;

// The subjects. Each has one claim a file, and lists them in its `mod.rs`.
mod afbo;
mod br_fedbi;
mod kappa;
mod lower_bound;

mod catalogue;

mod manual_page;
mod published_kappa;

pub use catalogue::{all, find};
pub use manual_page::markdown;
pub use published_kappa::published_kappa;
pub use types::{Claim, Evidence, Finding, Outcome, Relation, Verdict, Witness};
