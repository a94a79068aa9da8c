//! Claims about the fast kernels in floating point.

mod networks;
mod rounding;

use super::types::Claim;

pub(super) const CLAIMS: &[Claim] = &[rounding::CLAIM, networks::CLAIM];
