//! The files of each client and of the base, and access to their tensors' values.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use byzopt_formats::checkpoint::{ADAPTER, Checkpoint, MODEL, read_whole};
use byzopt_formats::positioned::{Handles, ReadAt, Watched, write_all_at};
use byzopt_formats::tensor::{Fault, Tensor};
use byzopt_formats::tensor_file::Reader;
use byzopt_formats::wording::quote;
use byzopt_formats::{Error, Metadata, Result};

use crate::error::Error::OutOfMemory;
use crate::lora::{CONFIG, Config};
use crate::node::Failure;
use crate::view::{Holder, Source};

const LONGEST_CONFIG: u64 = 1 << 20;
/// Tensors that cannot be read where they lie are unpacked: so many bytes to memory, and the rest to
/// a temporary file.
const UNPACKED_IN_MEMORY: usize = 1 << 26;

/// The clients' models, and after them the base, if there is one.
pub(super) struct Clients {
    pub(super) n: usize,
    pub(super) models: Vec<Result<Model, Fault>>,
    pub(super) handles: Arc<Handles>,
    /// Of each client whose tensors were listed.
    pub(super) metadata: RefCell<Vec<Metadata>>,
    /// The table of contents that was used last, with its client.
    open: RefCell<Option<(usize, Reader)>>,
    unpacked: Cell<usize>,
    spill: OnceCell<Arc<File>>,
}

pub(super) struct Model {
    pub(super) checkpoint: Checkpoint,
    /// It is read only for LoRA.
    pub(super) config: Option<Config>,
}

/// A tensor, and where its client's checkpoint has it.
#[derive(Clone)]
pub(super) struct Located {
    pub(super) tensor: Tensor,
    pub(super) shard: usize,
    pub(super) index: usize,
    /// Of its values in the shard, if the table of contents says so.
    pub(super) offset: Option<u64>,
}

/// A tensor's values.
pub(super) enum Held {
    Memory(Vec<u8>),
    /// With their offset and their length.
    File(Arc<dyn ReadAt>, u64, usize),
}

impl Holder for Held {
    fn source(&self) -> Source<'_> {
        match *self {
            Self::Memory(ref bytes) => Source::Memory(bytes),
            Self::File(ref file, offset, length) => {
                Source::File(&**file, offset..offset + length as u64)
            }
        }
    }
}

impl Clients {
    /// A client decides what its files hold, but not whether its path can be opened. So a misspelt
    /// path is an error, and does not use up one of f. So is a model that is given twice, since its
    /// client would get two votes.
    pub(super) fn open(paths: &[PathBuf], base: Option<&Path>, lora: bool) -> Result<Self> {
        let handles = Arc::default();
        let open = |path: &Path| {
            let checkpoint = Checkpoint::open(path, if lora { ADAPTER } else { MODEL }, &handles)?;
            Ok(checkpoint.and_then(|checkpoint| {
                let config = if lora { read_config(&checkpoint, &handles)? } else { None };
                Ok(Model { checkpoint, config })
            }))
        };
        let models: Vec<_> =
            paths.iter().map(PathBuf::as_path).chain(base).map(open).collect::<Result<_>>()?;
        refuse_repeats(paths, &models)?;
        let (metadata, open, unpacked, spill) = Default::default();
        Ok(Self { n: paths.len(), models, handles, metadata, open, unpacked, spill })
    }

    pub(super) fn base(&self) -> Option<&Model> {
        self.models.get(self.n)?.as_ref().ok()
    }

    /// The models of the clients that could be opened.
    pub(super) fn readable(&self) -> impl Iterator<Item = &Model> {
        self.models[..self.n].iter().flatten()
    }

    /// Every file of tensors, and every index.
    pub(super) fn files(&self) -> impl Iterator<Item = &Arc<Watched>> {
        self.models.iter().flatten().flat_map(|model| model.checkpoint.files())
    }

    /// The metadata that over half of the clients have, so that no few of them can write it.
    pub(super) fn agreed_metadata(&self) -> Metadata {
        let (all, mut votes) = (self.metadata.borrow(), BTreeMap::new());
        all.iter().flatten().for_each(|pair| *votes.entry(pair).or_insert(0) += 1);
        let agreed = votes.into_iter().filter(|&(_, votes)| 2 * votes > all.len());
        agreed.map(|((key, value), _)| (key.clone(), value.clone())).collect()
    }

    /// Runs `job` on a client's checkpoint. Its fault is the client's, unless a file has changed or
    /// memory has run out.
    pub(super) fn with_checkpoint<T>(
        &self,
        client: usize,
        job: impl FnOnce(&Checkpoint) -> Result<T, Fault>,
    ) -> Result<T, Failure> {
        let model =
            self.models[client].as_ref().map_err(|fault| Failure::Client(fault.to_string()))?;
        job(&model.checkpoint).map_err(|fault| {
            match (model.checkpoint.files().try_for_each(|file| file.verify()), fault) {
                (Err(changed), _) => Failure::Server(changed.into()),
                (_, Fault::OutOfMemory(count)) => Failure::Server(OutOfMemory(count).into()),
                (_, fault) => Failure::Client(fault.to_string()),
            }
        })
    }

    pub(super) fn hold(&self, client: usize, located: &Located) -> Result<Held, Failure> {
        let &Located { ref tensor, shard, index, offset } = located;
        let held = self.with_checkpoint(client, |checkpoint| {
            let file = &checkpoint.shards[shard];
            let in_place = |offset| Held::File(file.clone(), offset, tensor.bytes());
            if let Some(offset) = offset {
                return Ok(in_place(offset));
            }
            // Only a checkpoint of one file gets here.
            let mut open = self.open.borrow_mut();
            let (_, reader) = match open.take() {
                Some(own) if own.0 == client => open.insert(own),
                _ => open.insert((client, Reader::of(file)?)),
            };
            match reader.locate(index, tensor)? {
                Some(offset) => Ok(in_place(offset)),
                None => reader.read(index, tensor).map(Held::Memory),
            }
        })?;
        let Held::Memory(bytes) = &held else { return Ok(held) };
        let start = self.unpacked.replace(self.unpacked.get() + bytes.len());
        if self.unpacked.get() <= UNPACKED_IN_MEMORY {
            return Ok(held);
        }
        self.spill(start as u64, bytes).map_err(|cause| {
            let folder = std::env::temp_dir();
            let cause = format!("cannot unpack tensors to {}: {cause}", folder.display());
            Failure::Server(Error::new(cause).into())
        })
    }

    fn spill(&self, offset: u64, bytes: &[u8]) -> std::io::Result<Held> {
        let file = match self.spill.get() {
            Some(file) => file,
            None => tempfile::tempfile().map(|file| self.spill.get_or_init(|| file.into()))?,
        };
        write_all_at(file, offset, bytes).map(|()| Held::File(file.clone(), offset, bytes.len()))
    }
}

/// A model may be named by its folder and by its file. A link within a folder is not followed here,
/// or a client could pass for another and stop the call.
fn refuse_repeats(paths: &[PathBuf], models: &[Result<Model, Fault>]) -> Result<()> {
    let mut seen = HashMap::new();
    for (path, model) in paths.iter().zip(models) {
        let Ok(own) = path.canonicalize() else { continue };
        let first = model.iter().flat_map(|model| model.checkpoint.files()).next();
        let within = first.filter(|_| own.is_dir()).and_then(|file| file.path().file_name());
        if let Some(first) = seen.insert(within.map_or(own.clone(), |name| own.join(name)), path) {
            let kind = if first.is_dir() { "folder" } else { "file" };
            let cause = format!("this is the same {kind} as {}; give each once", first.display());
            return Err(Error::new(cause).in_file(path));
        }
    }
    Ok(())
}

/// The config in an adapter's folder, or beside its file, if there is one.
fn read_config(checkpoint: &Checkpoint, handles: &Arc<Handles>) -> Result<Option<Config>, Fault> {
    let path = checkpoint.shards.first().map(|shard| shard.path().with_file_name(CONFIG));
    let has_folder = checkpoint.folder.is_some() || checkpoint.stem == Some(ADAPTER);
    let Some(path) = path.filter(|path| has_folder && path.exists()) else { return Ok(None) };
    let damaged =
        |cause: String| Fault::Other(format!("has a damaged {CONFIG}: {}", quote(&cause)));
    let file = Watched::open(&path, handles).map_err(|cause| damaged(cause.to_string()))?;
    Config::parse(&read_whole(&file, LONGEST_CONFIG)?).map(Some).map_err(damaged)
}
