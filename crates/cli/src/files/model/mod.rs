//! Updates that come as one file a client: `.safetensors`, `.npz` or `.npy`.
//!
//! Tensors are matched by name. All floats of a client form its row; integers and booleans stay
//! out of the rows. The headers of all files are compared before any value is read, so no client
//! can make the reader unpack more than a model of the majority's size.

mod dtype;
mod layout;
mod numpy;
mod reader;
mod safetensors;
mod stack;

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

use serde_json::{Map, Value, json};

#[cfg(test)]
pub use reader::Reader;
pub use reader::has_names;
pub use stack::{Rest, read};

use super::npy::MOST_AXES;
use super::write_whole;
use crate::console::{count, quote};
use crate::error::{Error, Result};
use dtype::Kind;
use layout::{Layout, Tensor};

/// A lone archive may unpack to this many bytes, or to this many times its length.
const FREE_GROWTH: u64 = 1 << 26;
const MOST_GROWTH: u64 = 256;

/// What is wrong with one client's file, worded to follow the file's name.
type Faulty<T> = std::result::Result<T, String>;

fn damaged(cause: impl Display) -> String {
    format!("is cut short or damaged ({})", cause.to_string().replace(char::is_control, " "))
}

/// Memory grows with what the stream gives, and not with what it promised.
fn read_exactly(stream: &mut impl Read, length: usize) -> Faulty<Vec<u8>> {
    let mut bytes = Vec::new();
    match stream.take(length as u64).read_to_end(&mut bytes) {
        Ok(read) if read == length => Ok(bytes),
        Ok(_) => Err("is cut short".into()),
        Err(cause) => Err(damaged(cause)),
    }
}

/// The only tensor of a file, as the bytes of a `.npy` file.
pub fn sole_array(path: &Path) -> Result<Vec<u8>> {
    let refusal = |cause: String| Error::new(format!("the file {cause}"));
    let mut reader = stack::open(path)?.map_err(refusal)?;
    let [tensor] = &reader.layout.tensors.clone()[..] else {
        return Err(refusal(format!(
            "holds {}, as one client's model does. Give one file a client, or save all rows as one \
             array",
            count(reader.layout.tensors.len(), "tensor")
        )));
    };
    // No other client's file vouches for this size.
    let length = path.metadata().map_or(0, |file| file.len());
    if tensor.bytes() as u64 > FREE_GROWTH.max(length.saturating_mul(MOST_GROWTH)) {
        return Err(refusal(format!(
            "would unpack to {} bytes, over {MOST_GROWTH} times its size; save the array as .npy",
            tensor.bytes()
        )));
    }
    let mut bytes = super::reserve(1, tensor.bytes().saturating_add(1 << 11))?;
    let data = reader.read(0).map_err(refusal)?;
    numpy::write_array(&mut bytes, tensor, &data).map_err(Error::new)?;
    Ok(bytes)
}

/// An aggregate with the clients' names, shapes and dtypes.
pub struct Model {
    layout: Layout,
    /// Each tensor's values, little-endian and in C order.
    data: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ModelFormat {
    Safetensors,
    Npz,
    Npy,
}

impl ModelFormat {
    /// The format that the name asks for.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "safetensors" => Ok(Self::Safetensors),
            Some(ending) if ending == "npz" => Ok(Self::Npz),
            Some(ending) if ending == "npy" => Ok(Self::Npy),
            _ => {
                let cause =
                    "with one file a client, the output must end in .safetensors, .npz or .npy";
                Err(Error::new(cause).in_file(path))
            }
        }
    }

    /// Says why this format cannot hold the model.
    fn obstacle(self, layout: &Layout) -> Option<String> {
        if self == Self::Npy && layout.tensors.len() > 1 {
            return Some(format!("a .npy file holds one tensor, not {}", layout.tensors.len()));
        }
        layout.tensors.iter().find_map(|Tensor { name, dtype, .. }| {
            let cause = match self {
                Self::Safetensors if name == "__metadata__" => "safetensors reserves the name",
                Self::Npz | Self::Npy if dtype.numpy().is_none() => {
                    "NumPy has no bfloat16, the dtype of"
                }
                Self::Npz if leaves_its_folder(name) => {
                    "unzip would take for a path elsewhere the name"
                }
                _ => return None,
            };
            Some(format!("{cause} {}", quote(name)))
        })
    }
}

fn leaves_its_folder(name: &str) -> bool {
    name.starts_with(['/', '\\'])
        || name.split(['/', '\\']).any(|part| part == "..")
        || matches!(name.as_bytes(), [_, b':', b'/' | b'\\', ..])
}

impl Model {
    fn tensors(&self) -> impl Iterator<Item = (&Tensor, &Vec<u8>)> {
        self.layout.tensors.iter().zip(&self.data)
    }

    /// As in `3 tensors with 40 values`.
    pub fn size(&self) -> String {
        let values = self.layout.tensors.iter().map(Tensor::count).sum();
        format!("{} with {}", count(self.data.len(), "tensor"), count(values, "value"))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let format = ModelFormat::of(path)?;
        if let Some(cause) = format.obstacle(&self.layout) {
            return Err(Error::new(format!("{cause}; choose another format")).in_file(path));
        }
        write_whole(path, |out| -> io::Result<()> {
            match format {
                ModelFormat::Safetensors => safetensors::write(out, self),
                ModelFormat::Npz => numpy::write_archive(out, self),
                ModelFormat::Npy => numpy::write_array(out, &self.layout.tensors[0], &self.data[0]),
            }
        })
    }

    /// Each tensor's name with its values in C order.
    pub fn json(&self) -> Map<String, Value> {
        let entry = |(Tensor { name, dtype, .. }, bytes): (&Tensor, &Vec<u8>)| {
            let value = |item: &[u8]| match dtype.kind() {
                Kind::Floats => json!(dtype.float(item)),
                Kind::Integers => json!(dtype.integer(item)),
                Kind::Booleans => json!(dtype.integer(item) != 0),
            };
            (name.clone(), bytes.chunks_exact(dtype.size()).map(value).collect())
        };
        self.tensors().map(entry).collect()
    }
}
