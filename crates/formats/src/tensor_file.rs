//! A file of tensors in any of the formats `.safetensors`, `.npz` and `.npy`. Its content shows the
//! format to read, and its name the one to write.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use crate::dtype::Dtype;
use crate::error::{Error, Result};
use crate::numpy::archive::{self, Archive, ZIP_MAGIC};
use crate::numpy::array::{self, UNNAMED};
use crate::numpy::header::MAGIC;
use crate::safetensors::{self, Located, Metadata};
use crate::tensor::{Fault, Tensor, append};
use crate::whole::write_whole;
use crate::wording::quote;

/// A file of which only the table of contents has been read, so its size has cost nothing.
pub struct Reader<R = BufReader<File>> {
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
        let open = || match fs::metadata(path)? {
            facts if !facts.is_file() => Err(io::Error::other("it is not an ordinary file")),
            facts => Ok(Self::new(BufReader::new(File::open(path)?), facts.len())),
        };
        open().map_err(|cause| Error::unreadable(cause).in_file(path))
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
    Fault::other(format!(
        "is an archive with {}, which is no NumPy array (save a PyTorch model as .safetensors, and \
         a spreadsheet as CSV)",
        quote(member)
    ))
}

#[derive(Clone, Copy, PartialEq)]
pub enum TensorFormat {
    Safetensors,
    Npz,
    Npy,
}

impl TensorFormat {
    /// The format that the name asks for.
    pub fn of(path: &Path) -> Result<Self> {
        let cause = "with one file a client, the output must end in .safetensors, .npz or .npy";
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("safetensors") => Ok(Self::Safetensors),
            Some("npz") => Ok(Self::Npz),
            Some("npy") => Ok(Self::Npy),
            _ => Err(Error::new(cause).in_file(path)),
        }
    }

    /// Says why this format cannot hold the tensors.
    fn obstacle(self, tensors: &[(Tensor, Vec<u8>)]) -> Option<String> {
        if self == Self::Npy && tensors.len() != 1 {
            return Some(format!("a .npy file holds one tensor, not {}", tensors.len()));
        }
        tensors.iter().find_map(|(Tensor { name, item, .. }, _)| {
            let dtype = item.dtype().map_or("strings or dates", Dtype::name);
            let cause = match self {
                Self::Safetensors if name == "__metadata__" => "safetensors reserves the name",
                Self::Safetensors if item.dtype().and_then(Dtype::in_safetensors).is_none() => {
                    &format!("safetensors has no {dtype}, the dtype of")
                }
                Self::Npz | Self::Npy if item.in_numpy().is_none() => {
                    &format!("NumPy has no {dtype}, the dtype of")
                }
                Self::Npz if leaves_its_folder(name) => {
                    "unzip would take for a path elsewhere the name"
                }
                _ => return None,
            };
            Some(format!("{cause} {}", quote(name)))
        })
    }
}

fn leaves_its_folder(name: &str) -> bool {
    name.starts_with(['/', '\\'])
        || name.split(['/', '\\']).any(|part| part == "..")
        || matches!(name.as_bytes(), [_, b':', b'/' | b'\\', ..])
}

/// Writes the tensors with their values, whole or not at all. Only safetensors keeps the metadata.
pub fn write(path: &Path, tensors: &[(Tensor, Vec<u8>)], metadata: &Metadata) -> Result<()> {
    let format = TensorFormat::of(path)?;
    if let Some(cause) = format.obstacle(tensors) {
        return Err(Error::new(format!("{cause}; choose another format")).in_file(path));
    }
    write_whole(path, |out| match format {
        TensorFormat::Safetensors => safetensors::write(out, tensors, metadata),
        TensorFormat::Npz => archive::write(out, tensors),
        TensorFormat::Npy => array::write(out, &tensors[0].0, [&tensors[0].1[..]]),
    })
}
