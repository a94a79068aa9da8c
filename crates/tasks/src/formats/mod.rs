//! The pieces of reading delimited text and NumPy files that do not depend on what a row means.
//!
//! Shared between the byzopt crates; not part of the public interface.

#![allow(missing_docs)]

pub mod cell;
pub mod decimal;
pub mod encoding;
pub mod foreign;
pub mod libsvm;
pub mod lines;
pub mod notation;
pub mod npy;
pub mod separator;
pub mod wording;
