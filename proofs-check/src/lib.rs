//! Checks.

pub mod claims;
mod digits;
pub mod falsify;
