//! The safetensors format: the length of a JSON header, the header, and the tensors' bytes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};

use super::dtype::Dtype;
use super::layout::{Layout, Tensor};
use super::{Faulty, Model, damaged, read_exactly};
use crate::console::quote;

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
    /// Where each tensor begins in the file.
    starts: Vec<u64>,
}

/// The format has no magic string, but no text has a length's zero bytes before a brace.
pub fn begins(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the header of a file of this `length`, and checks that it describes just those bytes.
    pub fn open(mut file: R, length: u64) -> Faulty<(Self, Layout)> {
        let mut size = [0; 8];
        file.read_exact(&mut size).map_err(damaged)?;
        let size = u64::from_le_bytes(size);
        if size > length.saturating_sub(8) {
            return Err(format!("is cut short: its header claims {size} of {length} bytes"));
        }
        if size > LONGEST_HEADER {
            return Err(format!("has a header of {size} bytes; the limit is {LONGEST_HEADER}"));
        }
        let Header { metadata, entries } =
            serde_json::from_slice(&read_exactly(&mut file, size as usize)?)
                .map_err(|cause| format!("has a damaged header: {}", quote(&cause.to_string())))?;

        let mut entries: Vec<(String, Entry)> = entries.into_iter().collect();
        entries.sort_by_key(|(_, entry)| entry.data_offsets);
        let (mut tensors, mut starts, mut end) = (Vec::new(), Vec::new(), 0_u64);
        for (name, Entry { dtype, shape, data_offsets }) in entries {
            let unknown =
                || format!("has the unsupported dtype {} at {}", quote(&dtype), quote(&name));
            let dtype = Dtype::from_name(&dtype).ok_or_else(unknown)?;
            let tensor = Tensor::new(name, dtype, shape)?;
            if data_offsets != [end, end.saturating_add(tensor.bytes() as u64)] {
                return Err(format!("has offsets that do not fit at {}", quote(&tensor.name)));
            }
            starts.push(end.saturating_add(8 + size));
            end = data_offsets[1];
            tensors.push(tensor);
        }
        match length - 8 - size {
            held if held == end => Ok((
                Self { file, starts },
                Layout { tensors, metadata: metadata.unwrap_or_default() },
            )),
            held => Err(format!("holds {held} bytes of data, but its header claims {end}")),
        }
    }

    pub fn read(&mut self, index: usize, tensor: &Tensor) -> Faulty<Vec<u8>> {
        self.file.seek(SeekFrom::Start(self.starts[index])).map_err(damaged)?;
        read_exactly(&mut self.file, tensor.bytes())
    }
}

pub fn write(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    // With the widest types first and the header padded, every tensor is aligned.
    let mut tensors: Vec<_> = model.tensors().collect();
    tensors.sort_by_key(|(tensor, _)| Reverse(tensor.dtype.size()));
    let (mut entries, mut end) = (BTreeMap::new(), 0);
    for (Tensor { name, dtype, shape }, bytes) in &tensors {
        let data_offsets = [end, end + bytes.len() as u64];
        end = data_offsets[1];
        let entry = Entry { dtype: dtype.name().into(), shape: shape.clone(), data_offsets };
        entries.insert(name.clone(), entry);
    }
    let metadata = Some(model.layout.metadata.clone()).filter(|pairs| !pairs.is_empty());
    let mut header = serde_json::to_vec(&Header { metadata, entries })?;
    header.resize(header.len().next_multiple_of(8), b' ');
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    tensors.iter().try_for_each(|(_, bytes)| out.write_all(bytes))
}
