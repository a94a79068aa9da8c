//! NumPy's `.npz`: a zip archive of `.npy` files.
//!
//! An archive can make its reader work without giving it anything: many entries may point at the
//! same bytes, and a compressed stream may hold any number of empty blocks. So each step reads only
//! as much of the file as an honest archive needs for it.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use flate2::read::DeflateDecoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::tensor::Tensor;
use super::{Faulty, Model, damaged, numpy};
use byzopt_formats::wording::quote;

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Deflate cannot shrink data by more.
const BEST_COMPRESSION: u64 = 1032;
/// Room for about 100,000 tensors.
const LONGEST_DIRECTORY: u64 = 1 << 24;
/// Of a member's compressed bytes, those that must give its header.
const HEADER_BYTES: u64 = 1 << 12;

pub struct Archive<R> {
    zip: ZipArchive<Limited<R>>,
    length: u64,
    /// The sizes of the members that have been described, packed and unpacked.
    packed: u64,
    unpacked: u64,
}

/// A file of which only so many more bytes may be read.
struct Limited<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(read as u64);
        self.1.set(left.unwrap_or(0));
        left.map(|_| read).ok_or_else(|| {
            io::Error::other(format!("its directory is over {LONGEST_DIRECTORY} bytes"))
        })
    }
}

impl<R: Seek> Seek for Limited<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.0.stream_position()
    }
}

impl<R: Read + Seek> Archive<R> {
    /// Reads the tensors' names from the directory of a file of this `length`.
    pub fn open(file: R, length: u64) -> Faulty<(Self, Vec<String>)> {
        let limit = Rc::new(Cell::new(LONGEST_DIRECTORY));
        let zip = ZipArchive::new(Limited(file, limit.clone()))
            .map_err(|cause| format!("{}, as a zip archive", damaged(cause)))?;
        limit.set(u64::MAX);
        let name = |member: &str| match member.strip_suffix(".npy") {
            Some(name) => Ok(name.to_owned()),
            None => Err(format!(
                "is an archive with {}, which is no NumPy array (save a PyTorch model as \
                 .safetensors, and a spreadsheet as CSV)",
                quote(member)
            )),
        };
        let names = zip.file_names().map(name).collect::<Faulty<_>>()?;
        Ok((Self { zip, length, packed: 0, unpacked: 0 }, names))
    }

    /// Unpacks a member's header, and nothing else.
    pub fn describe(&mut self, index: usize, name: &str) -> Faulty<Tensor> {
        let mut member = self.zip.by_index_raw(index).map_err(damaged)?;
        let (size, length) = (member.size(), self.length);
        self.packed = self.packed.saturating_add(member.compressed_size());
        self.unpacked = self.unpacked.saturating_add(size);
        if self.packed > length {
            return Err("has members that share their bytes or end beyond the file".into());
        }
        if self.unpacked / BEST_COMPRESSION > length {
            return Err(format!("claims {} bytes, more than its {length} can hold", self.unpacked));
        }
        let described = match member.compression() {
            CompressionMethod::Stored => numpy::describe(&mut member, size, name),
            CompressionMethod::Deflated => {
                numpy::describe(&mut DeflateDecoder::new(member.take(HEADER_BYTES)), size, name)
            }
            _ => Err("is compressed by another method than deflate".into()),
        };
        Ok(described?.0)
    }

    pub fn read(&mut self, index: usize, expected: &Tensor, bytes: &mut Vec<u8>) -> Faulty<()> {
        let mut member = self.zip.by_index(index).map_err(damaged)?;
        // Deflate's worst code has nine bits a byte.
        let (size, packed) = (member.size(), member.compressed_size());
        if packed > (expected.bytes() as u64 / 8).saturating_mul(9).saturating_add(2 * HEADER_BYTES)
        {
            return Err(format!("takes {packed} bytes to pack {size}"));
        }
        numpy::read(&mut member, size, expected, bytes)
    }
}

pub fn write(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(out);
    for (tensor, bytes) in &model.tensors {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(format!("{}.npy", tensor.name), options.large_file(bytes.len() >> 31 > 0))?;
        numpy::write(&mut zip, tensor, bytes)?;
    }
    zip.finish()?;
    Ok(())
}
