//! The array of a `.npy` file.
//!
//! npyz writes the header. It would read the values only one at a time, as a Rust type that is
//! chosen beforehand and in the order of the file, so they are handled as bytes here.

use std::io::{self, Read, Write};

use npyz::{DType, Endianness, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use super::header::{self, Header, MAGIC, fortran_position};
use crate::dtype::Dtype;
use crate::tensor::{Fault, Item, Tensor, append};

/// What `numpy.savez` calls an array without a name.
pub const UNNAMED: &str = "arr_0";

const LONGEST_HEADER: usize = 1 << 16;

impl Header {
    /// The tensor that this header describes, if it fills the `held` bytes that follow.
    pub fn tensor(&self, name: &str, held: u64) -> Result<Tensor, Fault> {
        let code = self.dtype.to_string();
        let item = match (self.dtype.type_char(), self.dtype.num_bytes()) {
            (TypeChar::Object, _) => return Err(Fault::Pickled),
            (TypeChar::UnicodeStr | TypeChar::ByteStr | TypeChar::DateTime, Some(_)) => {
                Item::Other(self.dtype.clone())
            }
            _ => {
                let known = Dtype::all().find(|dtype| dtype.in_numpy() == Some(&code[1..]));
                Item::Number(known.ok_or(Fault::Dtype(code))?)
            }
        };
        Tensor::new(name, item, self.shape.clone(), held)
    }

    /// Whether the values are little-endian and in C order as they lie.
    pub(crate) fn is_plain(&self) -> bool {
        self.dtype.endianness() != Endianness::Big && !(self.fortran_order && self.shape.len() > 1)
    }

    /// Makes the values of `tensor`, with which `bytes` ends, little-endian and puts them in C
    /// order. They are still its end afterwards, but what came before them may be gone.
    pub fn arrange(&self, tensor: &Tensor, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        let start = bytes.len() - tensor.bytes();
        let data = &mut bytes[start..];
        if let (Some(dtype), Endianness::Big) = (tensor.item.dtype(), self.dtype.endianness()) {
            match dtype.part().size() {
                2 => data.as_chunks_mut::<2>().0.iter_mut().for_each(|part| part.reverse()),
                4 => data.as_chunks_mut::<4>().0.iter_mut().for_each(|part| part.reverse()),
                size => data.chunks_mut(size).for_each(<[u8]>::reverse),
            }
        }
        if let (true, [outer @ .., last]) =
            (self.fortran_order && !data.is_empty(), &self.shape[..])
        {
            let (mut ordered, runs) = (tensor.room()?, tensor.count() / last);
            // Each run along the last axis is spread evenly over the file.
            for run in 0..runs {
                let items = data.chunks_exact(tensor.item.size());
                let items = items.skip(fortran_position(run, outer)).step_by(runs);
                items.for_each(|item| ordered.extend_from_slice(item));
            }
            *bytes = ordered;
        }
        Ok(())
    }
}

/// Reads the header of a `.npy` stream of this `length`, and checks that its data fills the rest.
pub(crate) fn describe(
    stream: &mut impl Read,
    length: u64,
    name: &str,
) -> Result<(Tensor, Header), Fault> {
    let start = append(stream, MAGIC.len() + 6, Vec::new())?;
    let size = match start.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => 10 + usize::from(u16::from_le_bytes([a, b])),
        Some(&[_, _, a, b, 0, 0]) => 12 + usize::from(u16::from_le_bytes([a, b])),
        Some(_) => return Fault::other(format!("has a header of over {LONGEST_HEADER} bytes")),
        None => return Fault::other("has no NumPy array"),
    };
    let bytes = append(stream, size.saturating_sub(start.len()), start)?;
    let (header, _) = header::split(&bytes[MAGIC.len()..]).map_err(Fault::Header)?;
    Ok((header.tensor(name, length.saturating_sub(size as u64))?, header))
}

/// The values of a `.npy` stream that must hold `expected`.
pub(crate) fn read(
    stream: &mut impl Read,
    length: u64,
    expected: &Tensor,
) -> Result<Vec<u8>, Fault> {
    let (tensor, header) = describe(stream, length, &expected.name)?;
    let mut bytes = append(stream, expected.bytes(), expected.room()?)?;
    // An archive compares its checksum once a member is read to its end.
    if tensor != *expected || stream.read(&mut [0]).map_err(Fault::damaged)? > 0 {
        return Fault::other("holds other data than it declares");
    }
    header.arrange(&tensor, &mut bytes)?;
    Ok(bytes)
}

/// Where the values begin in a `.npy` stream that must hold `expected`, if they can be used as they
/// lie.
pub(crate) fn offset(
    stream: &mut impl Read,
    length: u64,
    expected: &Tensor,
) -> Result<Option<u64>, Fault> {
    let (tensor, header) = describe(stream, length, &expected.name)?;
    Ok((tensor == *expected && header.is_plain()).then(|| length - tensor.bytes() as u64))
}

/// Whether the values of this type are strings with room for a character.
pub fn is_text(code: &TypeStr) -> bool {
    matches!(code.type_char(), TypeChar::UnicodeStr | TypeChar::ByteStr) && code.size_field() > 0
}

/// One value of a type that [`is_text`], without its padding.
pub fn text(code: &TypeStr, item: &[u8]) -> String {
    let is_big = code.endianness() == Endianness::Big;
    let number = if is_big { u32::from_be_bytes } else { u32::from_le_bytes };
    let letter = |&bytes| char::from_u32(number(bytes)).unwrap_or(char::REPLACEMENT_CHARACTER);
    let padded = match code.type_char() {
        TypeChar::UnicodeStr => item.as_chunks().0.iter().map(letter).collect(),
        _ => String::from_utf8_lossy(item),
    };
    padded.trim_end_matches('\0').into()
}

/// Writes a tensor whose values are these `parts`, one after another.
pub(crate) fn write<'a>(
    out: &mut dyn Write,
    tensor: &Tensor,
    parts: impl IntoIterator<Item = &'a [u8]>,
) -> io::Result<()> {
    let code = tensor.item.in_numpy().ok_or_else(|| io::Error::other("NumPy lacks this dtype"))?;
    let shape = Vec::from_iter(tensor.shape.iter().map(|&axis| axis as u64));
    let options = WriteOptions::new_header_only().dtype(DType::Plain(code)).shape(&shape);
    let out = options.writer(out).write_header_only()?;
    parts.into_iter().try_for_each(|part| out.write_all(part))
}
