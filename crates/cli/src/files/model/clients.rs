//! The clients' files as nodes for the vote, and its result as a model to write.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::hint;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use byzopt_models::{
    Content, Dtype, Failure, Key, Numbers, Origin, Policy, Structure, Table, Value, Values, Working,
};

use super::reader::Reader;
use super::tensor::{Item, Tensor};
use super::{Faulty, Model, dtype};
use crate::console::{count, quote};
use crate::files::reserve;
use byzopt_formats::{Error, Result};

type OpenFile = Reader<BufReader<File>>;

/// One model a client, compared with each other.
pub struct Models {
    files: Rc<Files>,
    structure: Structure<Node>,
}

struct Files {
    paths: Vec<PathBuf>,
    policy: Policy,
    f: usize,
    /// Only one file is open at a time, since there may be more clients than file handles.
    open: RefCell<Option<(usize, OpenFile)>>,
    /// Of each file whose tensors were listed.
    metadata: RefCell<Vec<BTreeMap<String, String>>>,
}

/// A client's file, or one tensor in it with its index.
struct Node {
    files: Rc<Files>,
    client: usize,
    tensor: Option<(usize, Tensor)>,
    /// The values of a tensor that is not of numbers, once it has been compared.
    other: OnceCell<Vec<u8>>,
}

impl Models {
    /// More than `f` faulty clients are an error.
    pub fn read(paths: &[PathBuf], f: usize, policy: &Policy) -> Result<(Self, Values<Vec<u8>>)> {
        require_distinct(paths)?;
        let (open, metadata) = Default::default();
        let files =
            Rc::new(Files { paths: paths.into(), policy: policy.clone(), f, open, metadata });
        let updates = (0..paths.len()).map(|client| files.node(client, None)).collect();
        let structure =
            Structure::vote(updates, None, f, policy).map_err(|cause| files.explain(cause))?;
        // Too little memory shows now, and not after most files have been read.
        hint::black_box(reserve::<f32>(paths.len(), structure.size())?);
        let values = Values::read(&structure, false).map_err(|cause| files.explain(cause))?;
        Ok((Self { files, structure }, values))
    }

    /// As in `client 2: c.npz has no tensors`.
    pub fn name_fault(&self, client: usize, cause: &str) -> String {
        self.files.name_fault(client, cause)
    }

    /// Adds the files' names to a refusal.
    pub fn explain(&self, cause: byzopt_models::Error) -> Error {
        self.files.explain(cause)
    }

    /// The model whose floats are `row`. Of the metadata it keeps what over half of the files say,
    /// so that no few clients can write it.
    pub fn model<T: Working>(&self, table: &Table<T>, row: &[T]) -> Result<Model> {
        let output = self.structure.output(table, row).map_err(Error::new)?;
        let Value::Container(items) = output.value else { unreachable!("a file is a container") };
        let mut tensors = Vec::new();
        for item in items {
            let example = if let Value::Other(node) = item.value { node } else { item.examples[0] };
            let Some((_, tensor)) = &example.tensor else { continue };
            let of = |dtype| Tensor { item: Item::Number(dtype), ..tensor.clone() };
            tensors.push(match item.value {
                Value::Columns { dtype, columns, .. } => {
                    (of(dtype), bytemuck::cast_slice(&row[columns]).to_vec())
                }
                Value::Bytes { dtype, bytes, .. } => (of(dtype), bytes),
                _ => {
                    let damaged = |_| Error::new(format!("cannot read {}", quote(&tensor.name)));
                    (tensor.clone(), example.other().map_err(damaged)?.to_vec())
                }
            });
        }
        let (all, mut votes) = (self.files.metadata.borrow(), BTreeMap::new());
        all.iter().flatten().for_each(|pair| *votes.entry(pair).or_insert(0) += 1);
        let agreed = votes.into_iter().filter(|&(_, votes)| 2 * votes > all.len());
        let metadata = agreed.map(|((key, value), _)| (key.clone(), value.clone())).collect();
        Ok(Model { tensors, metadata })
    }
}

/// A client decides what its file holds, but not whether the file can be opened. A misspelt path
/// must not use up one of f.
pub fn open(path: &Path) -> Result<Faulty<OpenFile>> {
    let refusal = |cause: String| Error::new(format!("cannot read it: {cause}")).in_file(path);
    let facts = fs::metadata(path).map_err(|cause| refusal(cause.to_string()))?;
    if !facts.is_file() {
        return Err(refusal("it is not an ordinary file".into()));
    }
    let file = File::open(path).map_err(|cause| refusal(cause.to_string()))?;
    Ok(Reader::open(BufReader::new(file), facts.len()))
}

fn require_distinct(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashMap::new();
    for path in paths {
        if let Some(first) = path.canonicalize().ok().and_then(|file| seen.insert(file, path)) {
            let cause = format!("this is the same file as {}; give each once", first.display());
            return Err(Error::new(cause).in_file(path));
        }
    }
    Ok(())
}

type Answer<T> = std::result::Result<T, Failure>;

impl Files {
    fn node(self: &Rc<Self>, client: usize, tensor: Option<(usize, Tensor)>) -> Node {
        Node { files: self.clone(), client, tensor, other: OnceCell::new() }
    }

    fn with_file<T>(
        &self,
        client: usize,
        job: impl FnOnce(&mut OpenFile) -> Faulty<T>,
    ) -> Answer<T> {
        let mut reader = match self.open.take() {
            Some((current, reader)) if current == client => reader,
            _ => open(&self.paths[client])
                .map_err(|cause| Failure::Server(cause.into()))?
                .map_err(Failure::Client)?,
        };
        let answer = job(&mut reader).map_err(Failure::Client);
        self.open.replace(Some((client, reader)));
        answer
    }

    fn name_fault(&self, client: usize, cause: &str) -> String {
        let file = self.paths[client].display().to_string().replace(char::is_control, " ");
        format!("client {client}: {file} {cause}")
    }

    fn explain(&self, cause: byzopt_models::Error) -> Error {
        const SHOWN: usize = 30;
        use byzopt_models::Error::{NoUpdates, TooManyFaulty};
        let (TooManyFaulty(faults) | NoUpdates(faults)) = cause else { return Error::new(cause) };
        let line =
            |(&client, cause): (_, &String)| format!("\n  {}", self.name_fault(client, cause));
        let lines: String = faults.iter().take(SHOWN).map(line).collect();
        Error::new(format!("{}, but f is {}:{lines}", count(faults.len(), "faulty client"), self.f))
    }
}

impl Node {
    fn other(&self) -> Answer<&[u8]> {
        if let Some(bytes) = self.other.get() {
            return Ok(bytes);
        }
        byzopt_models::Node::read(self).map(|bytes| &self.other.get_or_init(|| bytes)[..])
    }
}

impl byzopt_models::Node for Node {
    type Bytes = Vec<u8>;

    const NOUN: &str = "tensor";

    fn content(&self) -> Answer<Content> {
        let Some((_, tensor)) = &self.tensor else {
            return self
                .files
                .with_file(self.client, |file| Ok(Content::Container(file.names.len())));
        };
        Ok(match tensor.item {
            Item::Number(dtype) => Content::Numbers(Numbers {
                dtype,
                shape: tensor.shape.clone(),
                origin: Origin::Typed,
            }),
            Item::Other(ref code, _) => Content::Other {
                description: format!("the unsupported dtype `{code}`"),
                size: tensor.bytes(),
            },
        })
    }

    /// Nothing is read of a skipped tensor, so it may be of any dtype.
    fn children(&self) -> Answer<Vec<(Key, Self)>> {
        self.files.with_file(self.client, |file| {
            let mut children = Vec::new();
            for (index, name) in file.names.clone().into_iter().enumerate() {
                if !self.files.policy.skips(&name) {
                    let tensor = file
                        .describe(index)
                        .map_err(|cause| format!("{cause} at {}", quote(&name)))?;
                    let node = self.files.node(self.client, Some((index, tensor)));
                    children.push((Key { spelling: name.clone(), name }, node));
                }
            }
            self.files.metadata.borrow_mut().push(file.metadata.clone());
            Ok(children)
        })
    }

    fn read(&self) -> Answer<Vec<u8>> {
        let Some((index, tensor)) = &self.tensor else { return Ok(Vec::new()) };
        let mut bytes = Vec::new();
        let out_of_memory =
            |_| Failure::Server(byzopt_models::Error::OutOfMemory(tensor.count()).into());
        bytes.try_reserve_exact(tensor.bytes()).map_err(out_of_memory)?;
        self.files.with_file(self.client, |file| file.read(*index, tensor, &mut bytes))?;
        Ok(bytes)
    }

    fn equals(&self, other: &Self) -> Answer<bool> {
        let tensor = |node: &Self| node.tensor.clone().map(|(_, tensor)| tensor);
        Ok(tensor(self) == tensor(other) && self.other()? == other.other()?)
    }

    fn show_path(path: &[Key]) -> String {
        path.iter().map(|key| quote(&key.name)).collect()
    }

    fn show_shape(shape: &[usize]) -> String {
        format!("{shape:?}")
    }

    fn show_dtype(dtype: Dtype) -> &'static str {
        dtype::in_safetensors(dtype).unwrap_or(dtype.name())
    }
}
