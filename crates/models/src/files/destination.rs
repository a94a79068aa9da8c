//! Where the aggregate of models goes: a file, a folder, or memory.

use std::path::{self, Path};

use byzopt_formats::checkpoint::{ADAPTER, MODEL, belongs_to};
use byzopt_formats::tensor::{Item, Tensor};
use byzopt_formats::tensor_writer::{TensorFormat, TensorWriter};
use byzopt_formats::wording::{count, quote, quoted_list};
use byzopt_formats::{Error, FolderDraft, refuse_overwriting};

use super::clients::Clients;
use super::job::Job;
use super::node::FileNode;
use super::result::{Aggregate, Model};
use super::side_files::SideFiles;
use crate::error::Result;
use crate::lora::{CONFIG, Config, Layer};
use crate::output::{Output, Value};
use crate::store::{Buffers, Store};
use crate::view::BLOCK;
use crate::vote::commonest;

pub(super) struct Destination {
    /// In the order of the result.
    tensors: Vec<Tensor>,
    /// For each slot, the index of its tensor.
    slots: Vec<usize>,
    place: Place,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

enum Place {
    /// With a slot for each tensor.
    Memory(Buffers),
    Disk(TensorWriter),
}

/// Whether `out` names a folder and not a file. It is an error if it names neither.
pub(super) fn is_folder(out: &Path, clients: &[path::PathBuf]) -> Result<bool, Error> {
    if out.is_dir()
        || out.extension().is_none()
        || out.to_string_lossy().ends_with(path::is_separator)
    {
        return Ok(true);
    }
    match TensorFormat::of(out) {
        // As in `merged-v1.5`.
        Err(_) if clients.iter().any(|client| client.is_dir()) => Ok(true),
        format => format.map(|_| false),
    }
}

impl Destination {
    /// Makes room for the tensors of `output`, and copies all that no rule computes.
    pub(super) fn new(
        job: &Job,
        out: Option<&Path>,
        clients: &Clients,
        output: Output<FileNode>,
        layers: &[Layer],
    ) -> Result<Self> {
        let Value::Container(items) = output.value else { unreachable!("a file is a container") };
        let (mut tensors, mut slots, mut copied) = (Vec::new(), Vec::new(), Vec::new());
        for (index, item) in items.into_iter().enumerate() {
            let example = if let Value::Other(node) = item.value { node } else { item.examples[0] };
            let mut tensor = example.located.clone().expect("an item is a tensor").tensor;
            if let Value::Array { slot, dtype, shape, .. } = item.value {
                (tensor.item, tensor.shape) = (Item::Number(dtype), shape);
                slots.resize(slots.len().max(slot + 1), 0);
                slots[slot] = index;
            } else {
                copied.push((index, example));
            }
            tensors.push(tensor);
        }
        let place = Place::Memory(Buffers::new(tensors.iter().map(Tensor::bytes).collect()));
        let mut own = Self { tensors, slots, place, warnings: Vec::new(), notes: Vec::new() };
        let mut is_to_folder = false;
        if let Some(out) = out {
            clients.files().try_for_each(|file| refuse_overwriting(file.path(), out))?;
            is_to_folder = is_folder(out, &job.paths)?;
            own.place = Place::Disk(match is_to_folder {
                true => own.begin_folder(job, out, clients, layers)?,
                false => TensorWriter::file(out, &own.tensors, &clients.agreed_metadata())?,
            });
        }
        if !is_to_folder && clients.models.iter().flatten().any(|model| model.config.is_some()) {
            own.warnings.push(format!(
                "the factors of the result have the scale 1, so the clients' {CONFIG} may not fit \
                 them; write to a folder, which gets its own"
            ));
        }
        copied.into_iter().try_for_each(|(index, node)| own.copy(index, node))?;
        Ok(own)
    }

    fn begin_folder(
        &mut self,
        job: &Job,
        out: &Path,
        clients: &Clients,
        layers: &[Layer],
    ) -> Result<TensorWriter> {
        let (f, inside) = (job.context.f(), out.canonicalize().ok());
        for file in clients.files() {
            let folder =
                path::absolute(file.path()).and_then(|file| file.with_file_name("").canonicalize());
            if folder.ok().zip(inside.as_ref()).is_some_and(|(folder, out)| folder.starts_with(out))
            {
                let cause = format!(
                    "this holds the input {}; choose another folder",
                    file.path().display()
                );
                return Err(Error::new(cause).in_file(out).into());
            }
        }
        let usual = commonest(clients.readable().filter_map(|model| model.checkpoint.stem));
        let usual = usual.filter(|(_, votes)| *votes > f).map(|(stem, _)| stem);
        let of_base = clients.base().and_then(|base| base.checkpoint.stem);
        let stem = if job.lora { ADAPTER } else { of_base.or(usual).unwrap_or(MODEL) };

        let side_files = SideFiles::choose(clients, f, job.lora)?;
        let config = if job.lora { self.adapter_config(clients, f, layers)? } else { None };
        let draft = FolderDraft::new(out, move |name| belongs_to(stem, name))?;
        let unwritable = |cause| Error::unwritable(cause).in_file(out);
        for (path, file) in &side_files.files {
            draft
                .write(path, file.stream())
                .or_else(|cause| file.verify().and(Err(unwritable(cause))))?;
        }
        if let Some(config) = config {
            draft
                .write(Path::new(CONFIG), format!("{config:#}\n").as_bytes())
                .map_err(unwritable)?;
        }
        self.note_left_out(&side_files);

        let mut metadata = clients.agreed_metadata();
        // Some versions of transformers load no file without it.
        metadata.entry("format".into()).or_insert("pt".into());
        // PEFT loads no shards.
        let shard_bytes = if stem == ADAPTER { usize::MAX } else { job.shard_bytes };
        Ok(TensorWriter::folder(draft, stem, &self.tensors, &metadata, shard_bytes)?)
    }

    /// None if no more than f clients have one.
    fn adapter_config(
        &self,
        clients: &Clients,
        f: usize,
        layers: &[Layer],
    ) -> Result<Option<serde_json::Value>> {
        let of_clients =
            Vec::from_iter(clients.readable().filter_map(|model| model.config.as_ref()));
        let (configs, f) = match clients.base().and_then(|base| base.config.as_ref()) {
            Some(config) => (vec![config], 0),
            None if of_clients.len() > f => (of_clients, f),
            None => return Ok(None),
        };
        Config::of_result(&configs, f, layers).map(Some).ok_or_else(|| {
            crate::Error::Invalid(format!(
                "no more than f={f} clients have the same `peft_type` and `target_modules` in their \
                 {CONFIG}; give an adapter that has them as the base"
            ))
        })
    }

    fn note_left_out(&mut self, SideFiles { nested, records, .. }: &SideFiles) {
        if !nested.is_empty() {
            let nested = Vec::from_iter(nested.iter().map(|path| path.to_string_lossy()));
            self.warnings.push(format!(
                "left out the {}, with other weights; merge any that the model needs on its own",
                quoted_list("folder", &nested)
            ));
        }
        if !records.is_empty() {
            let records = quoted_list("file", records);
            self.notes.push(format!("left out the {records}, in which the clients differ"));
        }
    }

    /// Takes the values of the tensor with this `index` from `node`, as they are.
    fn copy(&self, index: usize, node: &FileNode) -> Result<()> {
        let damaged = |cause| {
            Error::new(format!("cannot read {}: it {cause}", quote(&self.tensors[index].name)))
        };
        let values =
            node.raw().or_else(|failure| Err(crate::Error::from(damaged(failure.cause()?))))?;
        for first in (0..values.length).step_by(32 * BLOCK) {
            let block = first..values.length.min(first + 32 * BLOCK);
            values.with_bytes(block, |bytes| self.put_tensor(index, first, bytes))??;
        }
        Ok(())
    }

    fn put_tensor(&self, index: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        match &self.place {
            Place::Memory(buffers) => buffers.put(index, offset, bytes),
            Place::Disk(writer) => Ok(writer.put(index, offset, bytes)?),
        }
    }

    /// Makes the result appear.
    pub(super) fn finish(self) -> Result<Aggregate> {
        let Self { tensors, place, .. } = self;
        Ok(match place {
            Place::Memory(buffers) => {
                let with_values = |(index, tensor)| (tensor, buffers.take(index));
                Aggregate::Model(Model(tensors.into_iter().enumerate().map(with_values).collect()))
            }
            Place::Disk(writer) => {
                writer.finish()?;
                let values = count(tensors.iter().map(Tensor::count).sum(), "value");
                Aggregate::Written(format!("{} with {values}", count(tensors.len(), "tensor")))
            }
        })
    }
}

impl Store for Destination {
    fn put(&self, slot: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        self.put_tensor(self.slots[slot], offset, bytes)
    }
}
