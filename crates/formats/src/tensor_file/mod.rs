//! A file of tensors in any of the formats `.safetensors`, `.npz` and `.npy`.

mod reader;
mod writer;

pub use reader::{Reader, has_names};
pub use writer::{TensorFormat, write};
