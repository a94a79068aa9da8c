//! NumPy's `.npy` as one tensor of a model.

use std::io::{self, Read, Write};

use byzopt_formats::npy::{self, Header, MAGIC, fortran_position};
use npyz::{Endianness, TypeChar};

use super::tensor::{Item, Tensor};
use super::{Faulty, append_exactly, damaged, dtype};

/// What `numpy.savez` calls an array without a name.
pub const UNNAMED: &str = "arr_0";

const LONGEST_HEADER: usize = 1 << 16;

/// Reads the header of a `.npy` stream of this `length`, and checks that its data fills the rest.
pub fn describe(stream: &mut impl Read, length: u64, name: &str) -> Faulty<(Tensor, Header)> {
    let mut bytes = Vec::new();
    append_exactly(stream, MAGIC.len() + 6, &mut bytes)?;
    let size = match bytes.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => 10 + usize::from(u16::from_le_bytes([a, b])),
        Some(&[_, _, a, b, 0, 0]) => 12 + usize::from(u16::from_le_bytes([a, b])),
        Some(_) => return Err(format!("has a header of over {LONGEST_HEADER} bytes")),
        None => return Err("has no NumPy array".into()),
    };
    append_exactly(stream, size.saturating_sub(bytes.len()), &mut bytes)?;
    let (header, _) =
        npy::split(&bytes[MAGIC.len()..]).map_err(|cause| format!("cannot be read ({cause})"))?;
    let code = header.dtype.to_string();
    let item = match (header.dtype.type_char(), header.dtype.num_bytes()) {
        (TypeChar::Object, _) => return Err("has pickled Python objects".into()),
        (TypeChar::UnicodeStr | TypeChar::ByteStr | TypeChar::DateTime, Some(size)) => {
            Item::Other(code, size)
        }
        _ => Item::Number(
            dtype::from_numpy(&code[1..])
                .ok_or_else(|| format!("has the unsupported dtype `{code}`"))?,
        ),
    };
    let tensor = Tensor::new(name.into(), item, header.shape.clone())?;
    match (length.saturating_sub(size as u64), tensor.bytes() as u64) {
        (held, claimed) if held == claimed => Ok((tensor, header)),
        (held, claimed) => {
            Err(format!("holds {held} bytes of data, but its header claims {claimed}"))
        }
    }
}

/// Fills the empty `bytes` from a `.npy` stream that holds `expected`: little-endian, in C order.
pub fn read(
    stream: &mut impl Read,
    length: u64,
    expected: &Tensor,
    bytes: &mut Vec<u8>,
) -> Faulty<()> {
    let (tensor, header) = describe(stream, length, &expected.name)?;
    append_exactly(stream, expected.bytes(), bytes)?;
    // An archive compares its checksum once a member is read to its end.
    if tensor != *expected || stream.read(&mut [0]).map_err(damaged)? > 0 {
        return Err("holds other data than it declares".into());
    }
    if let (Item::Number(dtype), Endianness::Big) = (&tensor.item, header.dtype.endianness()) {
        bytes.chunks_mut(dtype.part().size()).for_each(<[u8]>::reverse);
    }
    if header.fortran_order && !bytes.is_empty() {
        let size = tensor.item.size();
        let item = |index| &bytes[fortran_position(index, &tensor.shape) * size..][..size];
        *bytes = (0..tensor.count()).flat_map(item).copied().collect();
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, tensor: &Tensor, bytes: &[u8]) -> io::Result<()> {
    let code = tensor.item.in_numpy().ok_or_else(|| io::Error::other("NumPy lacks this dtype"))?;
    let shape: String = tensor.shape.iter().map(|axis| format!("{axis},")).collect();
    let text = format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    // Spaces and a line end bring the data to a multiple of 64 bytes.
    let length = (text.len() + 11).next_multiple_of(64) - 10;
    let header = format!("{text:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), bytes]
        .iter()
        .try_for_each(|part| out.write_all(part))
}
