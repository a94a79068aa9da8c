//! The aggregate of files, as a file or as JSON.

use std::collections::BTreeMap;
use std::path::Path;

use byzopt_formats::tensor::{Item, Tensor};
use byzopt_formats::wording::{count, quote};
use byzopt_formats::{Error, Kind, Result, tensor_file, write_vector};
use serde_json::{Map, Value as Json, json};

use super::node::{FileNode, Files};
use super::rows::Floats;
use crate::output::{Output, Value};
use crate::values::Working;

/// The result of a job.
pub enum Aggregate {
    /// Of one file with a row for each client.
    Row(Floats),
    /// Of one file for each client.
    Model(Model),
}

/// An aggregate with the clients' names, shapes and dtypes.
pub struct Model {
    tensors: Vec<(Tensor, Vec<u8>)>,
    metadata: BTreeMap<String, String>,
}

impl Aggregate {
    /// Writes the file whole or not at all, and says how much it holds, as in `40 values` or
    /// `3 tensors with 40 values`.
    pub fn write(&self, path: &Path) -> Result<String> {
        let size = |values| count(values, "value");
        match self {
            Self::Row(Floats::Single(row)) => write_vector(path, row).map(|()| size(row.len())),
            Self::Row(Floats::Double(row)) => write_vector(path, row).map(|()| size(row.len())),
            Self::Model(Model { tensors, metadata }) => {
                tensor_file::write(path, tensors, metadata)?;
                let values = tensors.iter().map(|(tensor, _)| tensor.count()).sum();
                Ok(format!("{} with {}", count(tensors.len(), "tensor"), size(values)))
            }
        }
    }
}

impl Model {
    /// The model whose floats are `row`.
    pub(super) fn new<T: Working>(
        files: &Files,
        output: Output<FileNode>,
        row: &[T],
    ) -> Result<Self> {
        let Value::Container(items) = output.value else { unreachable!("a file is a container") };
        let mut tensors = Vec::new();
        for item in items {
            let example = if let Value::Other(node) = item.value { node } else { item.examples[0] };
            let Some((_, tensor)) = &example.tensor else { continue };
            let of = |dtype| Tensor { item: Item::Number(dtype), ..tensor.clone() };
            tensors.push(match item.value {
                Value::Columns { dtype, columns, .. } => {
                    (of(dtype), bytemuck::cast_slice(&row[columns]).to_vec())
                }
                Value::Bytes { dtype, bytes, .. } => (of(dtype), bytes),
                _ => {
                    let damaged = |_| Error::new(format!("cannot read {}", quote(&tensor.name)));
                    (tensor.clone(), example.other().map_err(damaged)?.to_vec())
                }
            });
        }
        Ok(Self { tensors, metadata: files.agreed_metadata() })
    }

    /// Each tensor's name with its values in C order. Null stands for those that are no numbers.
    pub fn json(&self) -> Map<String, Json> {
        let tensors = self.tensors.iter();
        tensors.map(|(tensor, bytes)| (tensor.name.clone(), values(&tensor.item, bytes))).collect()
    }
}

fn values(item: &Item, bytes: &[u8]) -> Json {
    let Item::Number(dtype) = *item else { return Json::Null };
    let mut values = Vec::new();
    // JSON has no number for the infinities of a mask.
    let number = |x: f64| if x.is_finite() { json!(x) } else { json!(x.to_string()) };
    match dtype.kind() {
        Kind::Booleans => dtype.each_integer(bytes, |value| values.push(json!(value != 0))),
        Kind::Integers => dtype.each_integer(bytes, |value| values.push(json!(value))),
        Kind::Floats | Kind::Complex => values.extend(dtype.floats(bytes).map(number)),
    }
    if dtype.kind() == Kind::Complex { values.chunks(2).collect() } else { values.into() }
}
