//! NumPy's `.npz`: a zip archive of `.npy` files.
//!
//! An archive can make its reader work without giving it anything: many entries may point at the
//! same bytes, and a compressed stream may hold any number of empty blocks. So each step reads only
//! as much of the file as an honest archive needs for it. npyz's reader has no such bounds.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use flate2::read::DeflateDecoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::array;
use crate::tensor::{Fault, Tensor};

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// How an archive without members begins.
pub const EMPTY_ZIP: &[u8] = b"PK\x05\x06";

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
    /// Reads the directory of a file of this `length`.
    pub fn open(file: R, length: u64) -> zip::result::ZipResult<Self> {
        let limit = Rc::new(Cell::new(LONGEST_DIRECTORY));
        let zip = ZipArchive::new(Limited(file, limit.clone()))?;
        limit.set(u64::MAX);
        Ok(Self { zip, length, packed: 0, unpacked: 0 })
    }

    /// For each member, the name of its array, or its own name if it is no array.
    pub fn names(&self) -> impl Iterator<Item = Result<&str, &str>> {
        self.zip.file_names().map(|member| member.strip_suffix(".npy").ok_or(member))
    }

    /// The number of bytes that a member claims to unpack to.
    pub fn stated_size(&mut self, index: usize) -> Result<u64, Fault> {
        Ok(self.zip.by_index_raw(index).map_err(Fault::damaged)?.size())
    }

    /// Unpacks a member's header, and nothing else. Ask once for each member.
    pub fn describe(&mut self, index: usize, name: &str) -> Result<Tensor, Fault> {
        let mut member = self.zip.by_index_raw(index).map_err(Fault::damaged)?;
        let (size, length) = (member.size(), self.length);
        self.packed = self.packed.saturating_add(member.compressed_size());
        self.unpacked = self.unpacked.saturating_add(size);
        if self.packed > length {
            return Fault::other("has members that share their bytes or end beyond the file");
        }
        if self.unpacked / BEST_COMPRESSION > length {
            let cause = format!("claims {} bytes, more than its {length} can hold", self.unpacked);
            return Fault::other(cause);
        }
        let described = match member.compression() {
            CompressionMethod::Stored => array::describe(&mut member, size, name),
            CompressionMethod::Deflated => {
                array::describe(&mut DeflateDecoder::new(member.take(HEADER_BYTES)), size, name)
            }
            _ => Fault::other("is compressed by another method than deflate"),
        };
        Ok(described?.0)
    }

    /// Where the values of a member lie in the file, if they can be used there. It is read once, to
    /// compare its checksum.
    pub(crate) fn offset(&mut self, index: usize, expected: &Tensor) -> Result<Option<u64>, Fault> {
        let mut member = self.zip.by_index(index).map_err(Fault::damaged)?;
        let size = member.size();
        if member.compression() != CompressionMethod::Stored || member.compressed_size() != size {
            return Ok(None);
        }
        let Some(offset) = array::offset(&mut member, size, expected)? else { return Ok(None) };
        let mut values = BufReader::with_capacity(expected.bytes().clamp(1, 1 << 16), &mut member);
        let read = io::copy(&mut values, &mut io::sink()).map_err(Fault::damaged)?;
        Ok((read == expected.bytes() as u64).then(|| member.data_start() + offset))
    }

    /// The values of a member that must hold `expected`.
    pub fn read(&mut self, index: usize, expected: &Tensor) -> Result<Vec<u8>, Fault> {
        let mut member = self.zip.by_index(index).map_err(Fault::damaged)?;
        // Deflate's worst code has nine bits a byte.
        let (size, packed) = (member.size(), member.compressed_size());
        if packed > (expected.bytes() as u64 / 8).saturating_mul(9).saturating_add(2 * HEADER_BYTES)
        {
            return Fault::other(format!("takes {packed} bytes to pack {size}"));
        }
        array::read(&mut member, size, expected)
    }
}

/// `values` gives those of all tensors, one after another.
pub(crate) fn write(
    out: &mut dyn Write,
    tensors: &[Tensor],
    mut values: impl Read,
) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(out);
    for tensor in tensors {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let options = options.large_file(tensor.bytes() >> 31 > 0);
        zip.start_file(format!("{}.npy", tensor.name), options)?;
        array::write(&mut zip, tensor, [])?;
        io::copy(&mut values.by_ref().take(tensor.bytes() as u64), &mut zip)?;
    }
    zip.finish()?;
    Ok(())
}
