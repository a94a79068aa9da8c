//! Writing and reading checkpoints without the code under test.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use half::{bf16, f16};
use serde_json::{Value, json};

/// A flat tensor. Its values are exact in its dtype.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: String,
    pub dtype: String,
    pub values: Vec<f32>,
}

impl Tensor {
    /// Rounds the `values` to the `dtype`.
    pub fn new(name: &str, dtype: &str, values: impl IntoIterator<Item = f32>) -> Self {
        let round = |value: f32| match dtype {
            "F16" => f16::from_f32(value).to_f32(),
            "BF16" => bf16::from_f32(value).to_f32(),
            _ => value,
        };
        Self {
            name: name.into(),
            dtype: dtype.into(),
            values: values.into_iter().map(round).collect(),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let values = self.values.iter().copied();
        match self.dtype.as_str() {
            "F16" => values.flat_map(|value| f16::from_f32(value).to_le_bytes()).collect(),
            "BF16" => values.flat_map(|value| bf16::from_f32(value).to_le_bytes()).collect(),
            _ => values.flat_map(f32::to_le_bytes).collect(),
        }
    }
}

pub fn write_file(path: &Path, tensors: &[Tensor]) {
    let (mut header, mut data) = (json!({}), Vec::new());
    for tensor in tensors {
        let start = data.len();
        data.extend(tensor.bytes());
        header[&tensor.name] = json!({ "dtype": tensor.dtype, "shape": [tensor.values.len()], "data_offsets": [start, data.len()] });
    }
    let header = header.to_string();
    fs::write(path, [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat())
        .unwrap();
}

/// A folder with these shards, and with their index if there are several.
pub fn write_folder(folder: &Path, shards: &[Vec<Tensor>]) {
    fs::create_dir_all(folder).unwrap();
    if let [tensors] = shards {
        return write_file(&folder.join("model.safetensors"), tensors);
    }
    let mut index = json!({ "weight_map": {} });
    for (place, tensors) in shards.iter().enumerate() {
        let name = format!("part-{place}.safetensors");
        write_file(&folder.join(&name), tensors);
        tensors.iter().for_each(|tensor| index["weight_map"][&tensor.name] = json!(name));
    }
    fs::write(folder.join("model.safetensors.index.json"), index.to_string()).unwrap();
}

fn read_file(path: &Path) -> BTreeMap<String, Tensor> {
    let bytes = fs::read(path).unwrap();
    let (length, rest) = bytes.split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u64::from_le_bytes(*length) as usize);
    let mut header: BTreeMap<String, Value> = serde_json::from_slice(header).unwrap();
    assert_eq!(header.remove("__metadata__"), Some(json!({ "format": "pt" })));
    let tensor = |(name, entry): (String, Value)| {
        let [from, to] = [0, 1].map(|end| entry["data_offsets"][end].as_u64().unwrap() as usize);
        let (dtype, bytes) = (entry["dtype"].as_str().unwrap(), &data[from..to]);
        let values: Vec<f32> = match dtype {
            "F16" => bytes.as_chunks().0.iter().map(|&x| f16::from_le_bytes(x).to_f32()).collect(),
            "BF16" => {
                bytes.as_chunks().0.iter().map(|&x| bf16::from_le_bytes(x).to_f32()).collect()
            }
            _ => bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect(),
        };
        (name.clone(), Tensor::new(&name, dtype, values))
    };
    header.into_iter().map(tensor).collect()
}

/// The tensors of a folder, by name.
pub fn read_folder(folder: &Path) -> Vec<Tensor> {
    let Ok(index) = fs::read(folder.join("model.safetensors.index.json")) else {
        return read_file(&folder.join("model.safetensors")).into_values().collect();
    };
    let index: Value = serde_json::from_slice(&index).unwrap();
    let files: BTreeMap<String, String> =
        serde_json::from_value(index["weight_map"].clone()).unwrap();
    files.iter().map(|(name, file)| read_file(&folder.join(file))[name].clone()).collect()
}
