//! Aggregation of whole models: nested entries of mixed dtypes, from clients who may be hostile.
//!
//! This crate is internal to byzopt: it is the part that the command and the Python package share.
//! It is not an interface of its own, and may change with any version.
//!
//! Updates come as trees of [`Node`]s, and go through these steps. [`files`] takes them for updates
//! that are files.
//!
//! 1. [`Models::read`] finds the entries and shapes that most clients have, and only then looks at
//!    the values of the clients that fit, to settle each entry's dtype.
//! 2. [`Models::table`] lays the floats out as rows. The values stay where they are, in the
//!    caller's memory or in files, and are converted a window at a time.
//! 3. [`Table::aggregate`] runs the rules that the [`Policy`] names, and hands the result to a
//!    [`Store`] in pieces. Floats that are on a GPU can stay there, with an [`Accelerator`].
//! 4. [`Models::output`] describes the result as a tree.
//!
//! With at most f hostile clients, no step lets them choose the result's structure, get an honest
//! client dropped, or cause much more work than an honest update does.

mod accelerator;
mod aggregate;
mod error;
pub mod files;
mod lora;
mod models;
mod node;
mod options;
mod output;
mod parallel;
mod policy;
mod progress;
mod store;
mod structure;
mod table;
mod values;
mod view;
mod vote;

pub use accelerator::{Accelerator, DeviceEntry, DeviceRows, DeviceValues, Flags, Resident};
pub use aggregate::{Explanation, Report, Solution, variance_test};
pub use byzopt_formats::{Dtype, Kind};
pub use error::{Error, Faults};
pub use models::Models;
pub use node::{Content, Failure, Key, Node, Numbers, Origin};
pub use options::{Options, Role};
pub use output::{Output, Value};
pub use policy::{Choice, Policy};
pub use progress::Progress;
pub use store::{Buffers, Store};
pub use table::Table;
pub use view::{Holder, Source, Working};
