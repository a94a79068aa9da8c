//! One file for each client, `.safetensors`, `.npz` or `.npy`, as nodes for the vote.
//!
//! The headers of all files are compared before any value is read, so no client can make the reader
//! unpack more than a model of the majority's size.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use byzopt_formats::tensor::{Fault, Item, Tensor};
use byzopt_formats::tensor_file::Reader;
use byzopt_formats::wording::quote;
use byzopt_formats::{Dtype, Error};

use crate::error::Error::OutOfMemory;
use crate::node::{Content, Failure, Key, Node, Numbers, Origin};
use crate::policy::Policy;

/// The files of all clients.
pub(super) struct Files<'a> {
    paths: &'a [PathBuf],
    pub(super) policy: Policy,
    /// Only one file is open at a time, since there may be more clients than file handles.
    open: RefCell<Option<(usize, Reader)>>,
    /// Of each file whose tensors were listed.
    metadata: RefCell<Vec<BTreeMap<String, String>>>,
}

/// A client's file, or one tensor in it with its index.
pub(super) struct FileNode<'a> {
    files: &'a Files<'a>,
    client: usize,
    pub(super) tensor: Option<(usize, Tensor)>,
    /// The values of a tensor that is not of numbers, once it has been compared.
    other: OnceCell<Vec<u8>>,
}

type Answer<T> = Result<T, Failure>;

impl<'a> Files<'a> {
    /// Refuses a file that is given twice, since its client would get two votes.
    pub(super) fn new(paths: &'a [PathBuf], policy: Policy) -> Result<Self, Error> {
        let mut seen = HashMap::new();
        for path in paths {
            if let Some(first) = path.canonicalize().ok().and_then(|file| seen.insert(file, path)) {
                let cause = format!("this is the same file as {}; give each once", first.display());
                return Err(Error::new(cause).in_file(path));
            }
        }
        Ok(Self { paths, policy, open: RefCell::default(), metadata: RefCell::default() })
    }

    /// Each client's whole file.
    pub(super) fn updates(&'a self) -> Vec<FileNode<'a>> {
        (0..self.paths.len()).map(|client| self.node(client, None)).collect()
    }

    /// The metadata that over half of the files have, so that no few clients can write it.
    pub(super) fn agreed_metadata(&self) -> BTreeMap<String, String> {
        let (all, mut votes) = (self.metadata.borrow(), BTreeMap::new());
        all.iter().flatten().for_each(|pair| *votes.entry(pair).or_insert(0) += 1);
        let agreed = votes.into_iter().filter(|&(_, votes)| 2 * votes > all.len());
        agreed.map(|((key, value), _)| (key.clone(), value.clone())).collect()
    }

    fn node(&'a self, client: usize, tensor: Option<(usize, Tensor)>) -> FileNode<'a> {
        FileNode { files: self, client, tensor, other: OnceCell::new() }
    }
}

impl FileNode<'_> {
    /// The values of a tensor that is not of numbers.
    pub(super) fn other(&self) -> Answer<&[u8]> {
        if let Some(bytes) = self.other.get() {
            return Ok(bytes);
        }
        self.read().map(|bytes| &self.other.get_or_init(|| bytes)[..])
    }

    /// A client decides what its file holds, but not whether the file can be opened, nor how much
    /// memory there is. So a misspelt path does not use up one of f.
    fn with_file<T>(&self, job: impl FnOnce(&mut Reader) -> Result<T, Fault>) -> Answer<T> {
        let blame = |fault| match fault {
            Fault::OutOfMemory(count) => Failure::Server(OutOfMemory(count).into()),
            _ => Failure::Client(fault.to_string()),
        };
        let mut reader = match self.files.open.take() {
            Some((client, reader)) if client == self.client => reader,
            _ => Reader::open(&self.files.paths[self.client])
                .map_err(|cause| Failure::Server(cause.into()))?
                .map_err(blame)?,
        };
        let answer = job(&mut reader).map_err(blame);
        self.files.open.replace(Some((self.client, reader)));
        answer
    }
}

impl Node for FileNode<'_> {
    type Bytes = Vec<u8>;

    const NOUN: &'static str = "tensor";

    fn content(&self) -> Answer<Content> {
        let Some((_, tensor)) = &self.tensor else {
            return self.with_file(|file| Ok(Content::Container(file.names.len())));
        };
        Ok(match tensor.item {
            Item::Number(dtype) => Content::Numbers(Numbers {
                dtype,
                shape: tensor.shape.clone(),
                origin: Origin::Typed,
            }),
            Item::Other(ref code) => Content::Other {
                description: format!("the unsupported dtype `{code}`"),
                size: tensor.bytes(),
            },
        })
    }

    /// Nothing is read of a skipped tensor, so it may be of any dtype.
    fn children(&self) -> Answer<Vec<(Key, Self)>> {
        self.with_file(|file| {
            let mut children = Vec::new();
            for (index, name) in file.names.clone().into_iter().enumerate() {
                if !self.files.policy.skips(&name) {
                    let placed = |fault| Fault::Other(format!("{fault} at {}", quote(&name)));
                    let tensor = file.describe(index).map_err(placed)?;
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
        self.with_file(|file| file.read(*index, tensor))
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
        dtype.in_safetensors().unwrap_or(dtype.name())
    }
}
