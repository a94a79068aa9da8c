//! One client's file, in whichever format its content shows.

use std::collections::BTreeMap;
use std::io::{Read, Seek};

use byzopt_formats::npy::MAGIC;

use super::archive::{Archive, ZIP_MAGIC};
use super::numpy::{self, UNNAMED};
use super::tensor::Tensor;
use super::{Faulty, damaged, safetensors};

/// A file of which only the table of contents has been read, so its size has cost nothing.
pub struct Reader<R> {
    /// Of its tensors, in the order of the file.
    pub names: Vec<String>,
    /// The text that safetensors keeps beside them.
    pub metadata: BTreeMap<String, String>,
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
        let (mut start, mut metadata) = (Vec::new(), BTreeMap::new());
        file.by_ref()
            .take(9)
            .read_to_end(&mut start)
            .and_then(|_| file.rewind())
            .map_err(damaged)?;
        let (source, names) = if start.starts_with(MAGIC) {
            (Source::Array(file, length), vec![UNNAMED.into()])
        } else if start.starts_with(ZIP_MAGIC) {
            Archive::open(file, length).map(|(zip, names)| (Source::Archive(zip), names))?
        } else if safetensors::begins(&start) {
            let (reader, names) = safetensors::Reader::open(file, length, &mut metadata)?;
            (Source::Safetensors(reader), names)
        } else {
            return Err("is not in the format .safetensors, .npz or .npy".into());
        };
        match names.is_empty() {
            true => Err("has no tensors".into()),
            false => Ok(Self { names, metadata, source }),
        }
    }

    /// The header of one tensor, if it agrees with the length of its data. Ask once for each.
    pub fn describe(&mut self, index: usize) -> Faulty<Tensor> {
        let name = &self.names[index];
        match &mut self.source {
            Source::Safetensors(reader) => reader.describe(index),
            Source::Archive(zip) => zip.describe(index, name),
            Source::Array(file, length) => {
                file.rewind().map_err(damaged)?;
                Ok(numpy::describe(file, *length, name)?.0)
            }
        }
    }

    /// Appends the values of a tensor that must be as `expected`, little-endian and in C order, to
    /// the empty `bytes`.
    pub fn read(&mut self, index: usize, expected: &Tensor, bytes: &mut Vec<u8>) -> Faulty<()> {
        if self.names.get(index) != Some(&expected.name) {
            return Err("has changed while it was read".into());
        }
        match &mut self.source {
            Source::Safetensors(reader) => reader.read(index, expected, bytes),
            Source::Archive(zip) => zip.read(index, expected, bytes),
            Source::Array(file, length) => {
                file.rewind().map_err(damaged)?;
                numpy::read(file, *length, expected, bytes)
            }
        }
    }
}
