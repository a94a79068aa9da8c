//! Writing tensors whose values come in pieces, in any order and from several threads. The file or
//! folder appears whole or not at all.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Map, json};

use crate::checkpoint::{INDEX, WEIGHTS};
use crate::dtype::Dtype;
use crate::error::{Error, Result};
use crate::numpy::{archive, array};
use crate::positioned::{leave_to_the_disk, write_all_at};
use crate::safetensors::{self, Metadata};
use crate::tensor::Tensor;
use crate::whole::{Draft, FolderDraft};
use crate::wording::quote;

/// After every so many bytes, the disk is set to work on them.
const WRITE_BACK_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum TensorFormat {
    Safetensors,
    Npz,
    Npy,
}

impl TensorFormat {
    /// The format that the name asks for.
    pub fn of(path: &Path) -> Result<Self> {
        let cause = "with one model a client, the output must end in .safetensors, .npz or .npy, or \
                     in / for a folder";
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("safetensors") => Ok(Self::Safetensors),
            Some("npz") => Ok(Self::Npz),
            Some("npy") => Ok(Self::Npy),
            _ => Err(Error::new(cause).in_file(path)),
        }
    }

    /// How the file that takes the values begins, and the place of each tensor's values in it.
    fn layout(self, tensors: &[Tensor], metadata: &Metadata) -> io::Result<(Vec<u8>, Vec<u64>)> {
        let mut start = Vec::new();
        match self {
            Self::Safetensors => return safetensors::layout(tensors, metadata),
            Self::Npy => array::write(&mut start, &tensors[0], [])?,
            Self::Npz => {}
        }
        let next = |end: &mut u64, tensor: &Tensor| {
            Some(std::mem::replace(end, *end + tensor.bytes() as u64))
        };
        let offsets = tensors.iter().scan(start.len() as u64, next).collect();
        Ok((start, offsets))
    }

    fn require_fit(self, tensors: &[Tensor], path: &Path) -> Result<()> {
        let refusal = |cause| Error::new(format!("{cause}; choose another format")).in_file(path);
        self.obstacle(tensors).map(refusal).map_or(Ok(()), Err)
    }

    /// Says why this format cannot hold the tensors.
    fn obstacle(self, tensors: &[Tensor]) -> Option<String> {
        if self == Self::Npy && tensors.len() != 1 {
            return Some(format!("a .npy file holds one tensor, not {}", tensors.len()));
        }
        tensors.iter().find_map(|Tensor { name, item, .. }| {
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

/// Files with a place for each tensor's values.
pub struct TensorWriter {
    path: PathBuf,
    files: Vec<File>,
    /// Each tensor's file, and where its values begin there.
    places: Vec<(usize, u64)>,
    end: End,
    bytes_put: AtomicUsize,
}

/// What makes the result appear.
enum End {
    File(Draft),
    /// An archive has a checksum of each tensor, so the values wait in a temporary file.
    Archive(Draft, Vec<Tensor>),
    Folder(FolderDraft),
}

impl TensorWriter {
    /// Begins one file, in the format that its name asks for. Only safetensors keeps the metadata.
    pub fn file(path: &Path, tensors: &[Tensor], metadata: &Metadata) -> Result<Self> {
        let format = TensorFormat::of(path)?;
        format.require_fit(tensors, path)?;
        let begin = || {
            let draft = Draft::new(path)?;
            let (start, offsets) = format.layout(tensors, metadata)?;
            let (file, end) = match format {
                TensorFormat::Npz => {
                    (tempfile::tempfile_in(draft.folder())?, End::Archive(draft, tensors.into()))
                }
                _ => (draft.file().try_clone()?, End::File(draft)),
            };
            write_all_at(&file, 0, &start)?;
            let places = offsets.into_iter().map(|offset| (0, offset)).collect();
            Ok(Self { path: path.into(), files: vec![file], places, end, bytes_put: 0.into() })
        };
        begin().map_err(|cause| Error::unwritable(cause).in_file(path))
    }

    /// Begins the weights of a checkpoint in `draft`: one file, or shards of at most `shard_bytes`
    /// and their index.
    pub fn folder(
        draft: FolderDraft,
        stem: &str,
        tensors: &[Tensor],
        metadata: &Metadata,
        shard_bytes: usize,
    ) -> Result<Self> {
        let path = draft.target().to_owned();
        TensorFormat::Safetensors.require_fit(tensors, &path)?;
        let (shards, mut files, mut places) =
            (shards(tensors, shard_bytes), Vec::new(), Vec::new());
        let mut begin = || {
            let mut weight_map = Map::new();
            for (place, shard) in shards.iter().enumerate() {
                let name = match shards.len() {
                    1 => format!("{stem}{WEIGHTS}"),
                    count => format!("{stem}-{:05}-of-{count:05}{WEIGHTS}", place + 1),
                };
                let (start, offsets) = safetensors::layout(shard, metadata)?;
                files.push(draft.create(Path::new(&name))?);
                write_all_at(&files[place], 0, &start)?;
                places.extend(offsets.into_iter().map(|offset| (place, offset)));
                weight_map.extend(shard.iter().map(|tensor| (tensor.name.clone(), json!(name))));
            }
            if shards.len() == 1 {
                return Ok(());
            }
            let total: usize = tensors.iter().map(Tensor::bytes).sum();
            let index = json!({ "metadata": { "total_size": total }, "weight_map": weight_map });
            draft.write(Path::new(&format!("{stem}{INDEX}")), format!("{index:#}\n").as_bytes())
        };
        // A folder that cannot be replaced is refused before the long work.
        let begun = begin().and_then(|()| draft.require_no_loss(Path::new("")));
        begun.map_err(|cause| Error::unwritable(cause).in_file(&path))?;
        Ok(Self { path, files, places, end: End::Folder(draft), bytes_put: 0.into() })
    }

    /// Writes some values of the tensor with this `index`, from their byte `offset` on.
    pub fn put(&self, index: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        let (file, start) = self.places[index];
        let before = self.bytes_put.fetch_add(bytes.len(), Ordering::Relaxed);
        if before % WRITE_BACK_BYTES + bytes.len() >= WRITE_BACK_BYTES {
            self.files.iter().for_each(leave_to_the_disk);
        }
        write_all_at(&self.files[file], start + offset as u64, bytes)
            .map_err(|cause| Error::unwritable(cause).in_file(&self.path))
    }

    /// Makes the result appear. All values must have been put.
    pub fn finish(self) -> Result<()> {
        let Self { path, files, end, .. } = self;
        let finish = || match end {
            End::File(draft) => draft.commit(),
            End::Archive(draft, tensors) => {
                let (mut values, mut out) =
                    (BufReader::new(&files[0]), BufWriter::new(draft.file()));
                values.rewind()?;
                archive::write(&mut out, &tensors, values)?;
                out.into_inner().map_err(io::Error::from)?;
                draft.commit()
            }
            End::Folder(draft) => {
                files.into_iter().try_for_each(|file| file.sync_all())?;
                draft.commit()
            }
        };
        finish().map_err(|cause| Error::unwritable(cause).in_file(&path))
    }
}

/// The tensors in runs of at most so many bytes, or of one tensor.
fn shards(tensors: &[Tensor], most: usize) -> Vec<&[Tensor]> {
    let (mut shards, mut first, mut size) = (Vec::new(), 0, 0);
    for (index, tensor) in tensors.iter().enumerate() {
        if size > 0 && size + tensor.bytes() > most {
            shards.push(&tensors[first..index]);
            (first, size) = (index, 0);
        }
        size += tensor.bytes();
    }
    shards.push(&tensors[first..]);
    shards
}
