//! Statements of the BR-FedBi paper and of this project, each with a computation that tests it.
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

mod claim;
mod finding;
mod outcome;
mod page;
mod rational;

mod kappa_strict;

pub use claim::Claim;
pub use finding::{Finding, Relation};
pub use outcome::{Evidence, Outcome, Verdict, Witness};
pub use page::markdown;

use claim::{Checked, Trial};
use outcome::Observations;

/// A new claim is one file and one line here.
#[rustfmt::skip]
const CATALOGUE: &[Claim] = &[
    kappa_strict::CLAIM,
];

/// Every claim, in the order of the table.
pub fn all() -> &'static [Claim] {
    CATALOGUE
}

/// The claim with this id. Case does not matter.
///
/// # Errors
///
/// If there is none. The message names the nearest id.
pub fn find(id: &str) -> Result<&'static Claim, byzopt::Error> {
    let wanted = id.trim().to_lowercase();
    all().iter().find(|claim| claim.id == wanted).ok_or_else(|| {
        let known: Vec<&str> = all().iter().map(Claim::id).collect();
        let nearest = known.iter().min_by_key(|known| strsim::osa_distance(known, &wanted));
        let hint = nearest.map(|id| format!("; did you mean `{id}`?")).unwrap_or_default();
        byzopt::Error::Invalid(format!("unknown claim `{id}`{hint} Known: {}", known.join(", ")))
    })
}
