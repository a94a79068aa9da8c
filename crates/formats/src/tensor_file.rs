//! Reading a file of tensors in any of the formats `.safetensors`, `.npz` and `.npy`. Its content
//! shows the format.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::numpy::archive::{Archive, ZIP_MAGIC};
use crate::numpy::array::{self, UNNAMED};
use crate::numpy::header::MAGIC;
use crate::positioned::{Stream, Watched};
use crate::safetensors::{self, Located, Metadata};
use crate::tensor::{Fault, Tensor, append};
use crate::wording::quote;

/// A file of which only the table of contents has been read, so its size has cost nothing.
pub struct Reader<R = BufReader<Stream>> {
    /// Of its tensors, in the order of the file.
    pub names: Vec<String>,
    /// The text that safetensors keeps beside them.
    pub metadata: Metadata,
    source: Source<R>,
}

enum Source<R> {
    Safetensors(R, Vec<Located>),
    Archive(Archive<R>),
    /// With the file's length.
    Array(R, u64),
}

/// Whether a file that begins so holds named tensors.
pub fn has_names(start: &[u8]) -> bool {
    start.starts_with(ZIP_MAGIC) || safetensors::begins(start)
}

impl Reader {
    /// The outer error says that the path cannot be opened, and the inner one that its content is
    /// at fault. Whoever sent the file decides only the second.
    pub fn open(path: &Path) -> Result<Result<Self, Fault>> {
        let file = Watched::open(path, &Arc::default());
        Ok(Self::of(&file.map_err(|cause| Error::unreadable(cause).in_file(path))?))
    }

    pub fn of(file: &Arc<Watched>) -> Result<Self, Fault> {
        Self::new(file.stream(), file.length())
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the table of contents of a file of this `length`.
    pub fn new(mut file: R, length: u64) -> Result<Self, Fault> {
        let (mut start, mut metadata) = (Vec::new(), Metadata::new());
        let opening = file.by_ref().take(9).read_to_end(&mut start);
        opening.and_then(|_| file.rewind()).map_err(Fault::damaged)?;
        let (names, source) = if start.starts_with(MAGIC) {
            (vec![UNNAMED.into()], Source::Array(file, length))
        } else if start.starts_with(ZIP_MAGIC) {
            let zip = Archive::open(file, length).or_else(|cause| {
                Fault::other(format!("{}, as a zip archive", Fault::damaged(cause)))
            })?;
            let names = zip.names().map(|name| name.map(String::from).or_else(refuse_member));
            (names.collect::<Result<_, _>>()?, Source::Archive(zip))
        } else if safetensors::begins(&start) {
            let tensors;
            (tensors, metadata) = safetensors::read_header(&mut file, length)?;
            let (names, located) = tensors.into_iter().unzip();
            (names, Source::Safetensors(file, located))
        } else if matches!(start[..], [0x80, 2..=5, ..]) {
            return Err(Fault::Torch);
        } else {
            return Fault::other("is not in the format .safetensors, .npz or .npy");
        };
        match names.is_empty() {
            true => Fault::other("has no tensors"),
            false => Ok(Self { names, metadata, source }),
        }
    }

    /// The header of one tensor, if it agrees with the length of its data. Ask once for each.
    pub fn describe(&mut self, index: usize) -> Result<Tensor, Fault> {
        match &mut self.source {
            Source::Safetensors(_, tensors) => tensors[index].1.clone(),
            Source::Archive(zip) => zip.describe(index, &self.names[index]),
            Source::Array(file, length) => {
                file.rewind().map_err(Fault::damaged)?;
                Ok(array::describe(file, *length, UNNAMED)?.0)
            }
        }
    }

    /// Where the values of a tensor begin in a `.safetensors` file.
    pub fn offset(&self, index: usize) -> Option<u64> {
        let Source::Safetensors(_, tensors) = &self.source else { return None };
        Some(tensors[index].0)
    }

    /// Where the values of a tensor begin in the file, unless they are packed or in another order,
    /// so that they have to be [`read`](Self::read).
    pub fn locate(&mut self, index: usize, expected: &Tensor) -> Result<Option<u64>, Fault> {
        match &mut self.source {
            Source::Safetensors(..) => Ok(self.offset(index)),
            Source::Archive(zip) => zip.offset(index, expected),
            Source::Array(file, length) => {
                file.rewind().map_err(Fault::damaged)?;
                array::offset(file, *length, expected)
            }
        }
    }

    /// The values of a tensor that must be as `expected`, which an earlier reader of the same file
    /// may have described.
    pub fn read(&mut self, index: usize, expected: &Tensor) -> Result<Vec<u8>, Fault> {
        let is_named = self.names.get(index) == Some(&expected.name);
        match &mut self.source {
            Source::Safetensors(file, tensors)
                if is_named && tensors[index].1.as_ref() == Ok(expected) =>
            {
                file.seek(SeekFrom::Start(tensors[index].0)).map_err(Fault::damaged)?;
                append(file, expected.bytes(), expected.room()?)
            }
            Source::Archive(zip) if is_named => zip.read(index, expected),
            Source::Array(file, length) if is_named => {
                file.rewind().map_err(Fault::damaged)?;
                array::read(file, *length, expected)
            }
            _ => Fault::other("has changed while it was read"),
        }
    }
}

fn refuse_member(member: &str) -> Result<String, Fault> {
    if member.ends_with("/data.pkl") {
        return Err(Fault::Torch);
    }
    Fault::other(format!(
        "is an archive with {}, which is no NumPy array (save a PyTorch model as .safetensors, and \
         a spreadsheet as CSV)",
        quote(member)
    ))
}
