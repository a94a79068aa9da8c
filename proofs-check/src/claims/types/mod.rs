//! What a claim is made of. Claims and their helpers import all of it, with `types::*`.

mod claim;
mod finding;
mod outcome;

pub use claim::Claim;
pub use finding::{Finding, Relation};
pub use outcome::{Evidence, Outcome, Verdict, Witness};

pub(super) use claim::{Checked, Fallible, Trial};
// So that a finding reads as a sentence: `Finding::new("error", error, AtMost, bound)`.
pub(super) use finding::Relation::*;
pub(super) use outcome::Observations;
