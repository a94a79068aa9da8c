//! Writing tensors, if the format can hold them.

use std::path::Path;

use crate::dtype::Dtype;
use crate::error::{Error, Result};
use crate::numpy::{archive, array};
use crate::safetensors::{self, Metadata};
use crate::tensor::Tensor;
use crate::whole::write_whole;
use crate::wording::quote;

#[derive(Clone, Copy, PartialEq)]
pub enum TensorFormat {
    Safetensors,
    Npz,
    Npy,
}

impl TensorFormat {
    /// The format that the name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "safetensors" => Some(Self::Safetensors),
            "npz" => Some(Self::Npz),
            "npy" => Some(Self::Npy),
            _ => None,
        }
    }

    /// Says why this format cannot hold the tensors.
    fn obstacle(self, tensors: &[(Tensor, Vec<u8>)]) -> Option<String> {
        if self == Self::Npy && tensors.len() != 1 {
            return Some(format!("a .npy file holds one tensor, not {}", tensors.len()));
        }
        tensors.iter().find_map(|(Tensor { name, item, .. }, _)| {
            let dtype = item.dtype().map_or("strings or dates", Dtype::name);
            let cause = match self {
                Self::Safetensors if name == "__metadata__" => {
                    "safetensors reserves the name".into()
                }
                Self::Safetensors if item.dtype().and_then(Dtype::in_safetensors).is_none() => {
                    format!("safetensors has no {dtype}, the dtype of")
                }
                Self::Npz | Self::Npy if item.in_numpy().is_none() => {
                    format!("NumPy has no {dtype}, the dtype of")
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

/// Writes the tensors with their values, whole or not at all. Only safetensors keeps the metadata.
pub fn write(
    path: &Path,
    format: TensorFormat,
    tensors: &[(Tensor, Vec<u8>)],
    metadata: &Metadata,
) -> Result<()> {
    if let Some(cause) = format.obstacle(tensors) {
        return Err(Error::new(format!("{cause}; choose another format")).in_file(path));
    }
    write_whole(path, |out| match format {
        TensorFormat::Safetensors => safetensors::write(out, tensors, metadata),
        TensorFormat::Npz => archive::write(out, tensors),
        TensorFormat::Npy => array::write(out, &tensors[0].0, [&tensors[0].1[..]]),
    })
}
