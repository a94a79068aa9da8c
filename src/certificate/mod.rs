//! The robustness inequality, tested on given rows: for one subset, or for all.

pub(crate) mod certify;
mod enumerate;
mod search;
mod subset;
mod worst;

pub use certify::{Certificate, EXACT_SUBSET_LIMIT, certify};
pub use subset::{SubsetCheck, check_subset};
