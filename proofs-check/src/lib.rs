//! Checks.

pub mod claims;
