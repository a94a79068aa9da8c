//! The pieces of reading delimited text and NumPy files that do not depend on what a row means.
//!
//! Shared between the byzopt crates; not part of the public interface.

#![allow(missing_docs)]

pub mod cell;
pub mod decimal;
pub mod encoding;
mod error;
pub mod foreign;
pub mod libsvm;
pub mod limits;
pub mod lines;
pub mod notation;
pub mod npy;
pub mod separator;
mod whole;
pub mod wording;
mod write;

pub use error::{Error, Result};
pub use limits::{read_config, read_text};
pub use whole::{refuse_overwriting, remove_drafts, require_folder, write_whole};
pub use write::{Format, Stored, inert, write_rows, write_vector};
