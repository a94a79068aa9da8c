//! The safetensors format: the length of a JSON header, the header, and the tensors' bytes.
//!
//! The safetensors crate does not serve here. It keeps the header in hash maps, so the order of the
//! metadata that it writes, and of empty tensors that it reads, changes from run to run. It refuses
//! a whole file for one dtype that it does not know, even in a tensor that is to be skipped. And it
//! writes either to memory or to a file of its own, with the tensors sorted by dtype and name.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use crate::dtype::Dtype;
use crate::tensor::{Fault, Item, Tensor, append};
use crate::wording::quote;

/// Room for about 80,000 tensors.
const LONGEST_HEADER: u64 = 1 << 23;

/// The text that a file keeps beside its tensors.
pub type Metadata = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "__metadata__", skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata>,
    #[serde(flatten)]
    entries: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

/// Where a tensor begins in the file, and its description or what is wrong with that.
pub(crate) type Located = (u64, Result<Tensor, Fault>);

/// The format has no magic string, but no text has a length's zero bytes before a brace.
pub(crate) fn begins(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

/// Reads the header of a file of this `length`, and checks that it describes just those bytes. The
/// tensors come with their names, in the order of the file.
pub(crate) fn read_header(
    file: &mut impl Read,
    length: u64,
) -> Result<(Vec<(String, Located)>, Metadata), Fault> {
    let mut size = [0; 8];
    file.read_exact(&mut size).map_err(Fault::damaged)?;
    let size = u64::from_le_bytes(size);
    if size > length.saturating_sub(8) {
        return Fault::other(format!("is cut short: its header claims {size} of {length} bytes"));
    }
    if size > LONGEST_HEADER {
        return Fault::other(format!(
            "has a header of {size} bytes; the limit is {LONGEST_HEADER}"
        ));
    }
    let header: Header = serde_json::from_slice(&append(file, size as usize, Vec::new())?)
        .or_else(|cause| {
            Fault::other(format!("has a damaged header: {}", quote(&cause.to_string())))
        })?;

    let mut entries: Vec<(String, Entry)> = header.entries.into_iter().collect();
    entries.sort_by_key(|(_, entry)| entry.data_offsets);
    let (mut tensors, mut end) = (Vec::new(), 0_u64);
    for (name, Entry { dtype, shape, data_offsets: [from, to] }) in entries {
        let tensor = match Dtype::all().find(|known| known.in_safetensors() == Some(&dtype)) {
            Some(known) => Tensor::new(&name, Item::Number(known), shape, to.saturating_sub(from)),
            None => Err(Fault::Dtype(dtype)),
        };
        if from != end || to < from || matches!(tensor, Err(Fault::Length { .. })) {
            return Fault::other(format!("has offsets that do not fit at {}", quote(&name)));
        }
        tensors.push((name, (from.saturating_add(8 + size), tensor)));
        end = to;
    }
    match length - 8 - size {
        held if held == end => Ok((tensors, header.metadata.unwrap_or_default())),
        held => Err(Fault::Length { shape: Vec::new(), held, claimed: end }),
    }
}

/// How a file of these tensors begins, and the place of each one's values in it.
pub(crate) fn layout(tensors: &[Tensor], metadata: &Metadata) -> io::Result<(Vec<u8>, Vec<u64>)> {
    // With the widest types first and the header padded, every tensor is aligned.
    let mut order = Vec::from_iter(tensors.iter().enumerate());
    order.sort_by_key(|(_, tensor)| Reverse(tensor.item.size()));
    let (mut entries, mut offsets, mut end) = (BTreeMap::new(), vec![0; tensors.len()], 0);
    for (index, tensor @ Tensor { name, item, shape }) in order {
        let data_offsets = [end, end + tensor.bytes() as u64];
        [offsets[index], end] = data_offsets;
        let dtype = item.dtype().and_then(Dtype::in_safetensors);
        let dtype = dtype.ok_or_else(|| io::Error::other("safetensors lacks this dtype"))?;
        let entry = Entry { dtype: dtype.into(), shape: shape.clone(), data_offsets };
        entries.insert(name.clone(), entry);
    }
    let metadata = Some(metadata.clone()).filter(|pairs| !pairs.is_empty());
    let mut header = serde_json::to_vec(&Header { metadata, entries })?;
    header.resize(header.len().next_multiple_of(8), b' ');
    let start = [&(header.len() as u64).to_le_bytes(), &header[..]].concat();
    offsets.iter_mut().for_each(|offset| *offset += start.len() as u64);
    Ok((start, offsets))
}
