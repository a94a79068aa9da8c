//! Updates that are files: one file with a row for each client, or one model for each client, as a
//! file or as a folder.
//!
//! A [`Job`] names the files and the rule, and gives their aggregate or its certificate. What was
//! skipped or assumed on the way is returned as [`Remark`]s.

mod clients;
mod destination;
mod job;
mod limits;
mod node;
mod on_models;
mod on_rows;
mod result;
mod rows;
mod side_files;
mod start;

pub use byzopt_formats::text::Mark;
pub use job::{Job, Remark};
pub use result::{Aggregate, Model};
pub use rows::{Floats, Reading, TextOptions, Updates};
