//! What a claim is made of.

mod claim;
mod finding;
mod outcome;

pub use claim::Claim;
pub use finding::{Finding, Relation};
pub use outcome::{Evidence, Outcome, Verdict, Witness};

pub(super) use claim::{Fallible, Trial};
pub(super) use finding::Observed;
// So that a finding reads as a sentence: `trial.expect("error", error, AtMost, bound)`.
pub(super) use finding::Relation::{AtLeast, AtMost, Below, Equal, Exceeds, Within};
