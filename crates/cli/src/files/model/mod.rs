//! Updates that come as one file a client: `.safetensors`, `.npz` or `.npy`.
//!
//! This module reads and writes the files; `byzopt_models` compares and aggregates their tensors.
//! It has the headers of all files before any value is read, so no client can make the reader
//! unpack more than a model of the majority's size.

mod archive;
mod clients;
mod dtype;
mod numpy;
mod output;
mod reader;
mod safetensors;
mod tensor;

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use byzopt_models::Dtype;

pub use clients::Models;
pub use output::{Model, ModelFormat};
#[cfg(test)]
pub use reader::Reader;
pub use reader::has_names;

use super::npy::MOST_AXES;
use super::reserve;
use crate::console::count;
use byzopt_formats::{Error, Result};
use tensor::Item;

/// A lone archive may unpack to this many bytes, or to this many times its length.
const FREE_GROWTH: u64 = 1 << 26;
const MOST_GROWTH: u64 = 256;

/// What is wrong with one client's file, worded to follow the file's name.
type Faulty<T> = std::result::Result<T, String>;

fn damaged(cause: impl Display) -> String {
    format!("is cut short or damaged ({})", cause.to_string().replace(char::is_control, " "))
}

/// Memory grows with what the stream gives, and not with what it promised.
fn append_exactly(stream: &mut impl Read, length: usize, bytes: &mut Vec<u8>) -> Faulty<()> {
    match stream.take(length as u64).read_to_end(bytes) {
        Ok(read) if read == length => Ok(()),
        Ok(_) => Err("is cut short".into()),
        Err(cause) => Err(damaged(cause)),
    }
}

/// The only tensor of a file, as the bytes of a `.npy` file. Floats that NumPy lacks become f32.
pub fn sole_array(path: &Path) -> Result<Vec<u8>> {
    let refusal = |cause: String| Error::new(format!("the file {cause}"));
    let mut reader = clients::open(path)?.map_err(refusal)?;
    if reader.names.len() > 1 {
        return Err(refusal(format!(
            "holds {}, as one client's model does. Give one file a client, or save all rows as one \
             array",
            count(reader.names.len(), "tensor")
        )));
    }
    let mut tensor = reader.describe(0).map_err(refusal)?;
    // No other client's file vouches for this size.
    let length = path.metadata().map_or(0, |file| file.len());
    if tensor.bytes() as u64 > FREE_GROWTH.max(length.saturating_mul(MOST_GROWTH)) {
        return Err(refusal(format!(
            "would unpack to {} bytes, over {MOST_GROWTH} times its size; save the array as .npy",
            tensor.bytes()
        )));
    }
    let (mut given, mut widened) = (reserve(1, tensor.bytes())?, Vec::new());
    reader.read(0, &tensor, &mut given).map_err(refusal)?;
    if let (&Item::Number(dtype), None) = (&tensor.item, tensor.item.in_numpy()) {
        widened = reserve::<f32>(1, tensor.count())?;
        dtype.decode(&std::mem::take(&mut given), &mut widened);
        tensor.item = Item::Number(Dtype::F32);
    }
    let values = if widened.is_empty() { &given } else { bytemuck::cast_slice(&widened) };
    let mut bytes = reserve(1, values.len().saturating_add(1 << 11))?;
    numpy::write(&mut bytes, &tensor, values).map_err(Error::new)?;
    Ok(bytes)
}
