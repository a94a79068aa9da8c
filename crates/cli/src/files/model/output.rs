//! The aggregate of models, as a file or as JSON.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use byzopt_models::Kind;
use serde_json::{Map, Value, json};

use super::tensor::{Item, Tensor};
use super::{archive, numpy, safetensors};
use crate::console::{count, quote};
use crate::files::write_whole;
use byzopt_formats::{Error, Result};

/// An aggregate with the clients' names, shapes and dtypes.
pub struct Model {
    /// Each with its values, little-endian and in C order.
    pub(super) tensors: Vec<(Tensor, Vec<u8>)>,
    pub(super) metadata: BTreeMap<String, String>,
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
    fn obstacle(self, model: &Model) -> Option<String> {
        if self == Self::Npy && model.tensors.len() > 1 {
            return Some(format!("a .npy file holds one tensor, not {}", model.tensors.len()));
        }
        model.tensors.iter().find_map(|(Tensor { name, item, .. }, _)| {
            let cause = match self {
                Self::Safetensors if name == "__metadata__" => {
                    "safetensors reserves the name".into()
                }
                Self::Safetensors if item.in_safetensors().is_none() => {
                    format!("safetensors has no {}, the dtype of", item.name())
                }
                Self::Npz | Self::Npy if item.in_numpy().is_none() => {
                    format!("NumPy has no {}, the dtype of", item.name())
                }
                Self::Npz if leaves_its_folder(name) => {
                    "unzip would take for a path elsewhere the name".into()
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
    /// As in `3 tensors with 40 values`.
    pub fn size(&self) -> String {
        let values = self.tensors.iter().map(|(tensor, _)| tensor.count()).sum();
        format!("{} with {}", count(self.tensors.len(), "tensor"), count(values, "value"))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let format = ModelFormat::of(path)?;
        if let Some(cause) = format.obstacle(self) {
            return Err(Error::new(format!("{cause}; choose another format")).in_file(path));
        }
        write_whole(path, |out| -> io::Result<()> {
            match format {
                ModelFormat::Safetensors => safetensors::write(out, self),
                ModelFormat::Npz => archive::write(out, self),
                ModelFormat::Npy => numpy::write(out, &self.tensors[0].0, &self.tensors[0].1),
            }
        })
    }

    /// Each tensor's name with its values in C order. Null stands for those that are no numbers.
    pub fn json(&self) -> Map<String, Value> {
        let entry = |(tensor, bytes): &(Tensor, Vec<u8>)| {
            (tensor.name.clone(), values(&tensor.item, bytes))
        };
        self.tensors.iter().map(entry).collect()
    }
}

fn values(item: &Item, bytes: &[u8]) -> Value {
    let Item::Number(dtype) = *item else { return Value::Null };
    let mut values = Vec::new();
    if dtype.is_whole() {
        let is_boolean = dtype.kind() == Kind::Booleans;
        dtype.each_integer(bytes, |value| {
            values.push(if is_boolean { json!(value != 0) } else { json!(value) })
        });
        return values.into();
    }
    let mut floats = Vec::new();
    dtype.decode::<f64>(bytes, &mut floats);
    // JSON has no number for the infinities of a mask.
    values
        .extend(floats.iter().map(|x| if x.is_finite() { json!(x) } else { json!(x.to_string()) }));
    if dtype.kind() == Kind::Complex { values.chunks(2).collect() } else { values.into() }
}
