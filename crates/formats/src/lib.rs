//! The file formats of byzopt: `.npy`, `.npz`, safetensors and delimited text.
//!
//! This crate is internal to byzopt. It is not an interface of its own, and may change with any
//! version.
//!
//! Each format has one reader and one writer, for updates and tables alike. They give cells, numbers
//! and tensors, and leave it to the caller what a row means. A file may be hostile, so a size that
//! it states is checked before it costs time or memory.

#![allow(missing_docs)]

pub mod checkpoint;
mod dtype;
mod error;
pub mod foreign;
pub mod numpy;
pub mod positioned;
pub mod read;
mod safetensors;
pub mod tensor;
pub mod tensor_file;
pub mod tensor_writer;
pub mod text;
mod whole;
pub mod wording;
mod write;

pub use dtype::{Dtype, Kind, Stored};
pub use error::{Error, Result};
pub use read::{read_config, read_text};
pub use safetensors::Metadata;
pub use whole::{FolderDraft, refuse_overwriting, remove_drafts, require_folder, write_whole};
pub use write::{Format, inert, write_rows, write_vector};

// Files hold little-endian bytes, and floats are read and written in place.
const _: () = assert!(cfg!(target_endian = "little"));
