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
mod floats;
mod kappa;
mod lower_bound;

mod manual_page;
mod published_kappa;

use std::sync::LazyLock;

use byzopt::grammar::choose;

pub use manual_page::markdown;
pub use published_kappa::published_kappa;
pub use types::{Claim, Evidence, Finding, Outcome, Relation, Verdict, Witness};

/// Each subject lists its own claims, in the order of the table.
static CATALOGUE: LazyLock<Vec<Claim>> = LazyLock::new(|| {
    [kappa::CLAIMS, floats::CLAIMS, lower_bound::CLAIMS, br_fedbi::CLAIMS, afbo::CLAIMS].concat()
});

/// Every claim, in the order of the table.
pub fn all() -> &'static [Claim] {
    &CATALOGUE
}

/// The claim with this id. Case does not matter.
///
/// # Errors
///
/// If there is none. The message names the nearest id.
pub fn find(id: &str) -> Result<&'static Claim, byzopt::Error> {
    choose(id, "claim", all(), |claim| claim.id.into()).map_err(byzopt::Error::Invalid)
}
