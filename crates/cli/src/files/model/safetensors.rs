//! The safetensors format: the length of a JSON header, the header, and the tensors' bytes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};

use super::tensor::{Item, Tensor};
use super::{Faulty, Model, append_exactly, damaged, dtype};
use byzopt_formats::wording::quote;

/// Room for about 80,000 tensors.
const LONGEST_HEADER: u64 = 1 << 23;

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "__metadata__", skip_serializing_if = "Option::is_none")]
    metadata: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    entries: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub struct Reader<R> {
    file: R,
    /// Where each tensor begins in the file, and its header or what is wrong with that.
    tensors: Vec<(u64, Faulty<Tensor>)>,
}

/// The format has no magic string, but no text has a length's zero bytes before a brace.
pub fn begins(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the header of a file of this `length`, and checks that it describes just those bytes.
    /// It gives the tensors' names.
    pub fn open(
        mut file: R,
        length: u64,
        metadata: &mut BTreeMap<String, String>,
    ) -> Faulty<(Self, Vec<String>)> {
        let mut size = [0; 8];
        file.read_exact(&mut size).map_err(damaged)?;
        let size = u64::from_le_bytes(size);
        if size > length.saturating_sub(8) {
            return Err(format!("is cut short: its header claims {size} of {length} bytes"));
        }
        if size > LONGEST_HEADER {
            return Err(format!("has a header of {size} bytes; the limit is {LONGEST_HEADER}"));
        }
        let mut header = Vec::new();
        append_exactly(&mut file, size as usize, &mut header)?;
        let header: Header = serde_json::from_slice(&header)
            .map_err(|cause| format!("has a damaged header: {}", quote(&cause.to_string())))?;
        *metadata = header.metadata.unwrap_or_default();

        let mut entries: Vec<(String, Entry)> = header.entries.into_iter().collect();
        entries.sort_by_key(|(_, entry)| entry.data_offsets);
        let (mut names, mut tensors, mut end) = (Vec::new(), Vec::new(), 0_u64);
        for (name, Entry { dtype, shape, data_offsets: [from, to] }) in entries {
            let unknown = || format!("has the unsupported dtype {}", quote(&dtype));
            let tensor = dtype::from_safetensors(&dtype).ok_or_else(unknown);
            let tensor =
                tensor.and_then(|dtype| Tensor::new(name.clone(), Item::Number(dtype), shape));
            let is_other_size = |tensor: &Tensor| tensor.bytes() as u64 != to - from;
            if from != end || to < from || tensor.as_ref().is_ok_and(is_other_size) {
                return Err(format!("has offsets that do not fit at {}", quote(&name)));
            }
            names.push(name);
            tensors.push((from.saturating_add(8 + size), tensor));
            end = to;
        }
        match length - 8 - size {
            held if held == end => Ok((Self { file, tensors }, names)),
            held => Err(format!("holds {held} bytes of data, but its header claims {end}")),
        }
    }

    pub fn describe(&self, index: usize) -> Faulty<Tensor> {
        self.tensors[index].1.clone()
    }

    pub fn read(&mut self, index: usize, expected: &Tensor, bytes: &mut Vec<u8>) -> Faulty<()> {
        let (start, tensor) = &self.tensors[index];
        if tensor.as_ref() != Ok(expected) {
            return Err("has changed while it was read".into());
        }
        self.file.seek(SeekFrom::Start(*start)).map_err(damaged)?;
        append_exactly(&mut self.file, expected.bytes(), bytes)
    }
}

pub fn write(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    // With the widest types first and the header padded, every tensor is aligned.
    let mut tensors: Vec<_> = model.tensors.iter().collect();
    tensors.sort_by_key(|(tensor, _)| Reverse(tensor.item.size()));
    let (mut entries, mut end) = (BTreeMap::new(), 0);
    for (Tensor { name, item, shape }, bytes) in &tensors {
        let data_offsets = [end, end + bytes.len() as u64];
        end = data_offsets[1];
        let dtype = item
            .in_safetensors()
            .ok_or_else(|| io::Error::other("safetensors lacks this dtype"))?;
        let entry = Entry { dtype: dtype.into(), shape: shape.clone(), data_offsets };
        entries.insert(name.clone(), entry);
    }
    let metadata = Some(model.metadata.clone()).filter(|pairs| !pairs.is_empty());
    let mut header = serde_json::to_vec(&Header { metadata, entries })?;
    header.resize(header.len().next_multiple_of(8), b' ');
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    tensors.iter().try_for_each(|(_, bytes)| out.write_all(bytes))
}
