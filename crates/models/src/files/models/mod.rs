//! One file for each client: `.safetensors`, `.npz` or `.npy`.
//!
//! The headers of all files are compared before any value is read, so no client can make the reader
//! unpack more than a model of the majority's size.

mod model;
mod node;

pub use model::Model;
pub(super) use model::output_format;
pub(super) use node::{FileNode, Files};
