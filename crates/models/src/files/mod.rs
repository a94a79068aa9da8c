//! Updates that are files: one file with a row for each client, or one model file for each client.
//!
//! A [`Job`] names the files and the rule, and gives their aggregate or its certificate. What was
//! skipped or assumed on the way is returned as [`Remark`]s.

mod job;
mod limits;
mod models;
mod on_models;
mod on_rows;
mod remarks;
mod result;
mod rows;
mod run;

pub use byzopt_formats::text::Mark;
pub use job::{Job, TextOptions};
pub use models::Model;
pub use remarks::{Remark, Remarks};
pub use result::Aggregate;
pub use rows::{Clients, Floats, Updates};
