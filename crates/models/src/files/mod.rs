//! Updates that are files: one file with a row for each client, or one model file for each client.
//!
//! A [`Job`] names the files and the rule, and gives their aggregate or its certificate. What was
//! skipped or assumed on the way is returned as [`Remark`]s.

mod job;
mod limits;
mod node;
mod result;
mod rows;

pub use byzopt_formats::text::Mark;
pub use job::{Job, Remark};
pub use result::{Aggregate, Model};
pub use rows::{Floats, Reading, TextOptions, Updates};
