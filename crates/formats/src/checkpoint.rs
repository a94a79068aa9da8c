//! A model as Hugging Face's libraries save it: a folder with one file of weights, or with shards
//! and their index.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::positioned::{Handles, Watched};
use crate::safetensors::Metadata;
use crate::tensor::Fault;
use crate::tensor_file::Reader;
use crate::wording::{quote, quoted_list};

/// How transformers, PEFT and diffusers begin the names of their weights.
pub const MODEL: &str = "model";
pub const ADAPTER: &str = "adapter_model";
const STEMS: [&str; 3] = [MODEL, ADAPTER, "diffusion_pytorch_model"];

pub const WEIGHTS: &str = ".safetensors";
pub const INDEX: &str = ".safetensors.index.json";

/// The endings of files that PyTorch pickles, and of weights in other formats.
const PICKLES: [&str; 4] = [".bin", ".pt", ".pth", ".ckpt"];
const OTHER_WEIGHTS: [&str; 9] =
    [".index.json", ".npz", ".h5", ".msgpack", ".onnx", ".onnx_data", ".ot", ".gguf", ".tflite"];

/// The most files and folders that are listed of one client.
pub const MOST_FILES: usize = 10_000;
const LONGEST_INDEX: u64 = 1 << 25;
/// Of all shards together.
const LONGEST_HEADERS: u64 = 1 << 26;

/// The files that hold one model's tensors.
pub struct Checkpoint {
    /// None for a lone file.
    pub folder: Option<PathBuf>,
    /// The name of the weights if it is a usual one, without its ending.
    pub stem: Option<&'static str>,
    pub shards: Vec<Arc<Watched>>,
    /// The names of the tensors that the index lists, if there is one.
    index: Option<(Arc<Watched>, BTreeSet<String>)>,
}

#[derive(Deserialize)]
struct Index {
    weight_map: BTreeMap<String, String>,
}

/// Whether a file of this name holds weights or an optimiser's state, in any format, or indexes them.
pub fn holds_weights(name: &str) -> bool {
    [WEIGHTS].iter().chain(&PICKLES).chain(&OTHER_WEIGHTS).any(|ending| name.ends_with(ending))
}

/// Whether a file of this name is the weights with this `stem`, one of their shards, or their index.
pub fn belongs_to(stem: &str, name: &str) -> bool {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let Some(rest) = name.strip_prefix(stem) else { return false };
    let numbers =
        rest.strip_prefix('-').and_then(|rest| rest.strip_suffix(WEIGHTS)?.split_once("-of-"));
    rest == WEIGHTS || rest == INDEX || numbers.is_some_and(|(a, b)| is_number(a) && is_number(b))
}

impl Checkpoint {
    /// Opens a file of tensors, an index, or a folder. If a folder has several sets of weights,
    /// those with the `preferred` stem count.
    ///
    /// The outer error says that the path cannot be opened, and the inner one that its content is
    /// at fault. Whoever sent it decides only the second.
    pub fn open(
        path: &Path,
        preferred: &str,
        handles: &Arc<Handles>,
    ) -> Result<Result<Self, Fault>> {
        let unreadable = |cause| Error::unreadable(cause).in_file(path);
        if !path.is_dir() {
            let file = Watched::open(path, handles).map_err(unreadable)?;
            return Ok(Self::starting_at(file, None, handles));
        }
        let entries = fs::read_dir(path).map_err(unreadable)?.take(MOST_FILES + 1);
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let names: Vec<String> = names.collect::<Result<_, _>>().map_err(unreadable)?;
        Ok(choose(names, preferred).and_then(|name| {
            Self::starting_at(open_within(path, &name, handles)?, Some(path.into()), handles)
        }))
    }

    /// `file` holds the weights or indexes them.
    fn starting_at(
        file: Arc<Watched>,
        folder: Option<PathBuf>,
        handles: &Arc<Handles>,
    ) -> Result<Self, Fault> {
        let name = file.path().file_name().unwrap_or_default().to_string_lossy();
        let own = name.strip_suffix(INDEX).or(name.strip_suffix(WEIGHTS));
        let stem = STEMS.into_iter().find(|stem| own == Some(stem));
        if !name.ends_with(".index.json") {
            return Ok(Self { folder, stem, shards: vec![file], index: None });
        }
        let Index { weight_map } = serde_json::from_slice(&read_whole(&file, LONGEST_INDEX)?)
            .or_else(|cause| {
                Fault::other(format!("has a damaged index: {}", quote(&cause.to_string())))
            })?;
        let names = BTreeSet::from_iter(weight_map.values());
        if names.len() > MOST_FILES {
            return Fault::other(format!("has {} shards; the limit is {MOST_FILES}", names.len()));
        }
        let parent = file.path().parent().filter(|parent| !parent.as_os_str().is_empty());
        let folder = parent.unwrap_or(Path::new(".")).to_owned();
        let shards = names.into_iter().map(|name| open_within(&folder, name, handles));
        let shards = shards.collect::<Result<_, _>>()?;
        let index = Some((file, weight_map.into_keys().collect()));
        Ok(Self { folder: Some(folder), stem, shards, index })
    }

    /// The index, if there is one, and the shards.
    pub fn files(&self) -> impl Iterator<Item = &Arc<Watched>> {
        self.index.iter().map(|(file, _)| file).chain(&self.shards)
    }

    /// Calls `visit` with the table of contents of each shard, and its place among them. Returns
    /// the metadata of all.
    pub fn each_shard(
        &self,
        mut visit: impl FnMut(usize, &mut Reader) -> Result<(), Fault>,
    ) -> Result<Metadata, Fault> {
        let (mut metadata, mut headers) = (Metadata::new(), 0_u64);
        let mut missing = BTreeSet::from_iter(self.index.iter().flat_map(|(_, names)| names));
        for (place, shard) in self.shards.iter().enumerate() {
            let name = shard.path().file_name().unwrap_or_default().to_string_lossy();
            let placed = |fault: Fault| match &self.folder {
                Some(_) => Fault::Other(format!("has {}, which {fault}", quote(&name))),
                None => fault,
            };
            let mut reader = Reader::of(shard).map_err(placed)?;
            if self.index.is_some() {
                let other_format = || placed(Fault::Other("is no .safetensors file".into()));
                headers += reader.offset(0).ok_or_else(other_format)?;
                if headers > LONGEST_HEADERS {
                    return Fault::other(format!("has headers of over {LONGEST_HEADERS} bytes"));
                }
            }
            reader.names.iter().for_each(|name| _ = missing.remove(name));
            visit(place, &mut reader)?;
            metadata.append(&mut reader.metadata);
        }
        match missing.first() {
            Some(name) => Fault::other(format!("has no {}, which its index lists", quote(name))),
            None => Ok(metadata),
        }
    }
}

/// The content of a small file.
pub fn read_whole(file: &Arc<Watched>, longest: u64) -> Result<Vec<u8>, Fault> {
    if file.length() > longest {
        let name = quote(&file.path().file_name().unwrap_or_default().to_string_lossy());
        let length = file.length();
        return Fault::other(format!("has {name} of {length} bytes; the limit is {longest}"));
    }
    let mut bytes = Vec::with_capacity(file.length() as usize);
    file.stream().read_to_end(&mut bytes).map_err(Fault::damaged)?;
    // Some editors on Windows begin a file of JSON with a byte-order mark.
    Ok(bytes.strip_prefix(b"\xef\xbb\xbf").map(Vec::from).unwrap_or(bytes))
}

/// Of the `names` in a folder, the file that holds or indexes the weights.
fn choose(mut names: Vec<String>, preferred: &str) -> Result<String, Fault> {
    if names.len() > MOST_FILES {
        return Fault::other(format!("has too many files; the limit is {MOST_FILES}"));
    }
    // macOS puts a `._model.safetensors` beside the real one on other file systems.
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    let stems = [preferred].into_iter().chain(STEMS);
    let mut usual = stems.flat_map(|stem| [WEIGHTS, INDEX].map(|ending| format!("{stem}{ending}")));
    if let Some(name) = usual.find(|name| names.contains(name)) {
        return Ok(name);
    }
    for ending in [INDEX, WEIGHTS, ".npz"] {
        match Vec::from_iter(names.iter().filter(|name| name.ends_with(ending)))[..] {
            [] => {}
            [name] => return Ok(name.clone()),
            ref several => {
                let several = quoted_list("file", several);
                return Fault::other(format!("has the {several}, and no index says which count"));
            }
        }
    }
    let is_pickle = |name: &String| PICKLES.iter().any(|ending| name.ends_with(ending));
    match names.iter().any(is_pickle) {
        true => Err(Fault::Torch),
        false => Fault::other("is a folder without a .safetensors file"),
    }
}

/// Opens the file that a client has named in its `folder`. It may be a link, as in the cache of
/// Hugging Face.
fn open_within(folder: &Path, name: &str, handles: &Arc<Handles>) -> Result<Arc<Watched>, Fault> {
    if Path::new(name).file_name() != Some(OsStr::new(name)) || name.contains(['\\', ':']) {
        let name = quote(name);
        return Fault::other(format!("has an index that names {name}, outside its own folder"));
    }
    Watched::open(&folder.join(name), handles)
        .or_else(|cause| Fault::other(format!("has no readable file {}: {cause}", quote(name))))
}
