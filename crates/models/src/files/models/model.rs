//! The aggregate of model files, as a file or as JSON.

use std::collections::BTreeMap;
use std::path::Path;

use byzopt_formats::tensor::{Item, Tensor};
use byzopt_formats::tensor_file::{self, TensorFormat};
use byzopt_formats::wording::{count, quote};
use byzopt_formats::{Error, Kind, Result};
use serde_json::{Map, Value as Json, json};

use super::node::{FileNode, Files};
use crate::output::{Output, Value};
use crate::values::Working;

/// An aggregate with the clients' names, shapes and dtypes.
pub struct Model {
    tensors: Vec<(Tensor, Vec<u8>)>,
    metadata: BTreeMap<String, String>,
}

pub(crate) fn output_format(path: &Path) -> Result<TensorFormat> {
    let cause = "with one file a client, the output must end in .safetensors, .npz or .npy";
    TensorFormat::of(path).ok_or_else(|| Error::new(cause).in_file(path))
}

impl Model {
    /// The model whose floats are `row`.
    pub(crate) fn new<T: Working>(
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

    /// Writes the model, and gives its size as in `3 tensors with 40 values`.
    pub(crate) fn write(&self, path: &Path) -> Result<String> {
        tensor_file::write(path, output_format(path)?, &self.tensors, &self.metadata)?;
        let values = self.tensors.iter().map(|(tensor, _)| tensor.count()).sum();
        Ok(format!("{} with {}", count(self.tensors.len(), "tensor"), count(values, "value")))
    }

    /// Each tensor's name with its values in C order. Null stands for those that are no numbers.
    pub fn json(&self) -> Map<String, Json> {
        let entry = |(tensor, bytes): &(Tensor, Vec<u8>)| {
            (tensor.name.clone(), values(&tensor.item, bytes))
        };
        self.tensors.iter().map(entry).collect()
    }
}

fn values(item: &Item, bytes: &[u8]) -> Json {
    let Item::Number(dtype) = *item else { return Json::Null };
    let mut values = Vec::new();
    if dtype.is_whole() {
        let is_boolean = dtype.kind() == Kind::Booleans;
        dtype.each_integer(bytes, |value| {
            values.push(if is_boolean { json!(value != 0) } else { json!(value) })
        });
        return values.into();
    }
    // JSON has no number for the infinities of a mask.
    let number = |x: f64| if x.is_finite() { json!(x) } else { json!(x.to_string()) };
    values.extend(dtype.blocks(bytes).flatten().map(number));
    if dtype.kind() == Kind::Complex { values.chunks(2).collect() } else { values.into() }
}
