//! Aggregation of whole models: nested entries of mixed dtypes, from clients who may be hostile.
//!
//! This crate is internal to byzopt: it is the part that the command and the Python package share.
//! It is not an interface of its own, and may change with any version.
//!
//! Updates come as trees of [`Node`]s, and go through these steps. [`files`] takes them for updates
//! that are files.
//!
//! 1. [`Structure::vote`] finds the entries and shapes that most clients have. It reads no values.
//! 2. [`Values::read`] reads the clients that fit, and settles each entry's dtype.
//! 3. [`Values::table`] lays the floats out as rows, and [`Table::aggregate`] runs the rules that
//!    the [`Policy`] names.
//! 4. [`Structure::output`] puts the result back into a tree.
//!
//! With at most f hostile clients, no step lets them choose the result's structure, get an honest
//! client dropped, or cause much more work than an honest update does.

mod aggregate;
mod certify;
mod error;
pub mod files;
mod median;
mod node;
mod output;
mod policy;
mod repair;
mod structure;
mod table;
mod values;
mod vote;

pub use aggregate::Report;
pub use byzopt_formats::{Dtype, Kind};
pub use error::{Error, Faults};
pub use node::{Content, Failure, Key, Node, Numbers, Origin};
pub use output::{Output, Value};
pub use policy::Policy;
pub use structure::Structure;
pub use table::Table;
pub use values::{Values, Working};
