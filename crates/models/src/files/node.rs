//! One checkpoint for each client, as nodes for the vote.
//!
//! The headers of all files are compared before any value is read, so no client can make the reader
//! unpack more than a model of the majority's size.

use std::cell::OnceCell;

use byzopt_formats::Dtype;
use byzopt_formats::tensor::{Fault, Item};
use byzopt_formats::wording::quote_name;

use super::clients::{Clients, Held, Located};
use crate::node::{Content, Failure, Key, Node, Numbers, Origin};
use crate::policy::Policy;
use crate::view::{Holder, View};

/// A client's checkpoint, or one tensor in it.
pub(super) struct FileNode<'a> {
    clients: &'a Clients,
    policy: &'a Policy,
    client: usize,
    pub(super) located: Option<Located>,
    /// The values of a tensor that is compared or copied as it is.
    raw: OnceCell<Held>,
}

type Answer<T> = Result<T, Failure>;

impl<'a> FileNode<'a> {
    /// The whole checkpoint of a client, or of the base.
    pub(super) fn new(clients: &'a Clients, policy: &'a Policy, client: usize) -> Self {
        Self { clients, policy, client, located: None, raw: OnceCell::new() }
    }

    /// The bytes of a tensor's values.
    pub(super) fn raw(&self) -> Answer<View<'_>> {
        let held = match self.raw.get() {
            Some(held) => held,
            None => self.read().map(|held| self.raw.get_or_init(|| held))?,
        };
        let length = self.located.as_ref().map_or(0, |located| located.tensor.bytes());
        Ok(View::new(held.source(), Dtype::U8, length))
    }
}

impl Node for FileNode<'_> {
    type Bytes = Held;

    const NOUN: &'static str = "tensor";

    fn content(&self) -> Answer<Content> {
        let Some(Located { tensor, .. }) = &self.located else {
            return self.clients.with_checkpoint(self.client, |checkpoint| {
                let mut count = 0;
                checkpoint.each_shard(|_, shard| {
                    count += shard.names.len();
                    Ok(())
                })?;
                Ok(Content::Container(count))
            });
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

    /// Nothing is read of a client's skipped tensor, so it may be of any dtype.
    fn children(&self) -> Answer<Vec<(Key, Self)>> {
        let (mut children, is_base) = (Vec::new(), self.client == self.clients.n);
        let metadata = self.clients.with_checkpoint(self.client, |checkpoint| {
            checkpoint.each_shard(|shard, file| {
                for (index, name) in file.names.clone().into_iter().enumerate() {
                    if is_base || !self.policy.skips(&name) {
                        let placed =
                            |fault| Fault::Other(format!("{fault} at {}", quote_name(&name)));
                        let (tensor, offset) =
                            (file.describe(index).map_err(placed)?, file.offset(index));
                        let located = Some(Located { tensor, shard, index, offset });
                        let node =
                            Self { located, ..Self::new(self.clients, self.policy, self.client) };
                        children.push((Key { spelling: name.clone(), name }, node));
                    }
                }
                Ok(())
            })
        })?;
        self.clients.metadata.borrow_mut().extend((!is_base).then_some(metadata));
        Ok(children)
    }

    fn read(&self) -> Answer<Held> {
        let Some(located) = &self.located else { return Ok(Held::Memory(Vec::new())) };
        self.clients.hold(self.client, located)
    }

    fn equals(&self, other: &Self) -> Answer<bool> {
        let tensor = |node: &Self| node.located.clone().map(|located| located.tensor);
        if tensor(self) != tensor(other) {
            return Ok(false);
        }
        self.raw()?.equals(&other.raw()?).map_err(|cause| Failure::Server(cause.into()))
    }

    fn lora_scale(&self, module: &str, rank: usize) -> f64 {
        let config =
            self.clients.models[self.client].as_ref().ok().and_then(|own| own.config.as_ref());
        config.map_or(1.0, |config| config.scale(module, rank))
    }

    fn show_path(path: &[Key]) -> String {
        path.iter().map(|key| quote_name(&key.name)).collect()
    }

    fn show_shape(shape: &[usize]) -> String {
        format!("{shape:?}")
    }

    fn show_dtype(dtype: Dtype) -> &'static str {
        dtype.in_safetensors().unwrap_or(dtype.name())
    }
}
