//! Data sets: the published ones, and a user's own table.

pub(crate) mod aside;
mod cifar;
mod contents;
mod covtype;
mod dataset;
mod digits;
mod files;
mod idx;
mod options;
mod samples;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use contents::Model;
pub use dataset::{Dataset, Origin};
pub use options::DataOptions;
pub(crate) use samples::Samples;
