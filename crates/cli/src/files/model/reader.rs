//! One client's file, in whichever format its content shows.

use std::io::{Read, Seek};

use byzopt_tasks::formats::npy::MAGIC;

use super::layout::Layout;
use super::numpy::{self, Archive, UNNAMED, ZIP_MAGIC};
use super::{Faulty, damaged, safetensors};

/// A file whose headers have been read and agree with its length. No value has been read yet, so
/// its size has cost nothing.
pub struct Reader<R> {
    pub layout: Layout,
    source: Source<R>,
}

enum Source<R> {
    Safetensors(safetensors::Reader<R>),
    Archive(Archive<R>),
    Array(R, u64),
}

/// Whether a file that begins so holds named tensors.
pub fn has_names(start: &[u8]) -> bool {
    start.starts_with(ZIP_MAGIC) || safetensors::begins(start)
}

impl<R: Read + Seek> Reader<R> {
    pub fn open(mut file: R, length: u64) -> Faulty<Self> {
        let mut start = Vec::new();
        file.by_ref()
            .take(9)
            .read_to_end(&mut start)
            .and_then(|_| file.rewind())
            .map_err(damaged)?;
        let (source, layout) = if start.starts_with(MAGIC) {
            let tensors = vec![numpy::describe(&mut file, length, UNNAMED)?.0];
            (Source::Array(file, length), Layout { tensors, ..Layout::default() })
        } else if start.starts_with(ZIP_MAGIC) {
            Archive::open(file, length).map(|(zip, layout)| (Source::Archive(zip), layout))?
        } else if safetensors::begins(&start) {
            let (reader, layout) = safetensors::Reader::open(file, length)?;
            (Source::Safetensors(reader), layout)
        } else {
            return Err("is not in the format .safetensors, .npz or .npy".into());
        };
        match layout.tensors.is_empty() {
            true => Err("has no tensors".into()),
            false => Ok(Self { layout, source }),
        }
    }

    /// The values of one tensor, little-endian and in C order.
    pub fn read(&mut self, index: usize) -> Faulty<Vec<u8>> {
        let tensor = &self.layout.tensors[index];
        match &mut self.source {
            Source::Safetensors(reader) => reader.read(index, tensor),
            Source::Archive(zip) => zip.read(index, tensor),
            Source::Array(file, length) => {
                file.rewind().map_err(damaged)?;
                numpy::read(file, *length, tensor)
            }
        }
    }
}
