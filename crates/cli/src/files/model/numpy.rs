//! NumPy's formats as models: `.npy` holds one tensor, and `.npz` is a zip archive of such files.

use std::io::{self, Read, Seek, Write};

use byzopt_tasks::formats::npy::{self, Header, MAGIC, fortran_position};
use npyz::Endianness;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::dtype::Dtype;
use super::layout::{Layout, Tensor};
use super::{Faulty, Model, damaged, read_exactly};
use crate::console::quote;

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// What `numpy.savez` calls an array without a name.
pub const UNNAMED: &str = "arr_0";

/// Deflate cannot shrink data by more.
const BEST_COMPRESSION: u64 = 1032;
const LONGEST_HEADER: usize = 1 << 16;

/// Reads the header of a `.npy` stream of this `length`, and checks that its data fills the rest.
pub fn describe(stream: &mut impl Read, length: u64, name: &str) -> Faulty<(Tensor, Header)> {
    let at = |cause: String| format!("{cause} at {}", quote(name));
    let mut bytes = read_exactly(stream, MAGIC.len() + 6).map_err(at)?;
    let size = match bytes.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => 10 + usize::from(u16::from_le_bytes([a, b])),
        Some(&[_, _, a, b, 0, 0]) => 12 + usize::from(u16::from_le_bytes([a, b])),
        Some(_) => return Err(at(format!("has a header of over {LONGEST_HEADER} bytes"))),
        None => return Err(at("has no NumPy array".into())),
    };
    bytes.extend(read_exactly(stream, size.saturating_sub(bytes.len())).map_err(at)?);
    let (header, _) = npy::split(&bytes[MAGIC.len()..])
        .map_err(|cause| format!("cannot be read at {}: {cause}", quote(name)))?;
    let code = header.dtype.to_string();
    let dtype = Dtype::from_numpy(&code[1..]).ok_or_else(|| match code.contains('O') {
        true => at("has pickled Python objects".into()),
        false => at(format!("has the unsupported dtype `{code}`")),
    })?;
    let tensor = Tensor::new(name.into(), dtype, header.shape.clone())?;
    match (length.saturating_sub(size as u64), tensor.bytes() as u64) {
        (held, claimed) if held == claimed => Ok((tensor, header)),
        (held, claimed) => {
            Err(at(format!("holds {held} bytes of data, but its header claims {claimed}")))
        }
    }
}

/// The values of a `.npy` stream that holds `expected`, little-endian and in C order.
pub fn read(stream: &mut impl Read, length: u64, expected: &Tensor) -> Faulty<Vec<u8>> {
    let (tensor, header) = describe(stream, length, &expected.name)?;
    let mut bytes = read_exactly(stream, expected.bytes())?;
    // An archive compares its checksum once a member is read to its end.
    if tensor != *expected || stream.read(&mut [0]).map_err(damaged)? > 0 {
        return Err(format!("holds other data than it declares at {}", quote(&tensor.name)));
    }
    let size = tensor.dtype.size();
    if header.dtype.endianness() == Endianness::Big {
        bytes.chunks_mut(size).for_each(<[u8]>::reverse);
    }
    if header.fortran_order {
        let item = |index| &bytes[fortran_position(index, &tensor.shape) * size..][..size];
        bytes = (0..tensor.count()).flat_map(item).copied().collect();
    }
    Ok(bytes)
}

pub struct Archive<R>(ZipArchive<R>);

impl<R: Read + Seek> Archive<R> {
    /// Reads the header of each member of a file of this `length`, and unpacks nothing else.
    pub fn open(file: R, length: u64) -> Faulty<(Self, Layout)> {
        let mut zip = ZipArchive::new(file)
            .map_err(|cause| format!("{}, as a zip archive", damaged(cause)))?;
        let (mut tensors, mut total) = (Vec::new(), 0_u64);
        for index in 0..zip.len() {
            let mut member = zip.by_index(index).map_err(damaged)?;
            let Some(name) = member.name().strip_suffix(".npy").map(str::to_owned) else {
                return Err(format!(
                    "is an archive with {}, which is no NumPy array (save a PyTorch model as \
                     .safetensors, and a spreadsheet as CSV)",
                    quote(member.name())
                ));
            };
            let size = member.size();
            total = total.saturating_add(size);
            if total / BEST_COMPRESSION > length {
                return Err(format!("claims {total} bytes, more than its {length} can hold"));
            }
            tensors.push(describe(&mut member, size, &name)?.0);
        }
        Ok((Self(zip), Layout { tensors, ..Layout::default() }))
    }

    pub fn read(&mut self, index: usize, tensor: &Tensor) -> Faulty<Vec<u8>> {
        let mut member = self.0.by_index(index).map_err(damaged)?;
        let size = member.size();
        read(&mut member, size, tensor)
    }
}

pub fn write_array(out: &mut dyn Write, tensor: &Tensor, bytes: &[u8]) -> io::Result<()> {
    let code = tensor.dtype.numpy().ok_or_else(|| io::Error::other("NumPy lacks this dtype"))?;
    let shape: String = tensor.shape.iter().map(|axis| format!("{axis},")).collect();
    let text = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    // Spaces and a line end bring the data to a multiple of 64 bytes.
    let length = (text.len() + 11).next_multiple_of(64) - 10;
    let header = format!("{text:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), bytes]
        .iter()
        .try_for_each(|part| out.write_all(part))
}

pub fn write_archive(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(out);
    for (tensor, bytes) in model.tensors() {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(format!("{}.npy", tensor.name), options.large_file(bytes.len() >> 31 > 0))?;
        write_array(&mut zip, tensor, bytes)?;
    }
    zip.finish()?;
    Ok(())
}
