//! The walk through all updates side by side.
//!
//! At each place the clients vote on what is there: an array of some shape, a non-number, or no
//! entry. A client that loses is faulty, and is not looked at again. A container is opened
//! only if it is about as long as the others at its place. So the work on any update is bounded by
//! the size of the standard one, however deep, wide or cyclic it is.

use std::ops::Range;

use super::{Array, Places, Tree, other};
use crate::error::{Error, Faults, Result};
use crate::node::{Content, Failure, Key, Node, at, dotted, other_shape};
use crate::options::{Options, Role};
use crate::policy::Policy;
use crate::vote::{commonest, middles};

const MOST_LEVELS: usize = 32;
/// How many items a client may have beyond the usual numbers, in its whole update. A few are looked
/// at to name the first one that is unexpected; skipped entries may rightly be many.
const SPARE_ITEMS: usize = 64;
const SPARE_ITEMS_WITH_SKIP: usize = 1 << 16;

pub(super) struct Walk<'a, N> {
    policy: &'a Policy,
    /// Whether the server's model is a base, which fills in the entries that the rules do not get.
    has_base: bool,
    /// Whether an entry of the server's model is skipped if most clients lack it.
    is_partial: bool,
    n: usize,
    pub(super) f: usize,
    /// The places that decide the standard: the clients', or that of the server's model.
    pub(super) voters: Range<usize>,
    spare: Vec<usize>,
    pub(super) path: Vec<Key>,
    pub(super) arrays: Vec<Array<N>>,
    pub(super) others: usize,
    /// The dotted paths of the base's entries that most clients lack.
    pub(super) absent: Vec<String>,
    pub(super) faults: Faults,
    /// The first entry that each client lacks. Such a client is faulty, but stays in the walk:
    /// what is wrong with an entry that it has says more.
    pub(super) lacking: Faults,
    /// The error for the first non-number on which too few clients agree.
    pub(super) disputed: Option<String>,
}

/// What is put to the vote.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Outline<'a> {
    /// A container, or nothing. Honest clients may differ in that if its items are skipped.
    NoEntry,
    Array(&'a [usize]),
    Other,
}

pub(super) type Found<N> = Places<(N, Content)>;

impl<'a, N: Node> Walk<'a, N> {
    pub(super) fn new(n: usize, has_like: bool, options: &'a Options) -> Self {
        let (policy, f) = (&options.policy, options.f);
        let has_base = has_like && options.role == Role::Base;
        let voters = if has_like { n..n + 1 } else { 0..n };
        let spare = if policy.skips_any() { SPARE_ITEMS_WITH_SKIP } else { SPARE_ITEMS };
        let (spare, path, arrays) = (vec![spare; voters.end], Vec::new(), Vec::new());
        let (faults, lacking, disputed) = (Faults::new(), Faults::new(), None);
        Self {
            policy,
            has_base,
            is_partial: has_base || has_like && options.partial,
            n,
            f,
            voters,
            spare,
            path,
            arrays,
            others: 0,
            absent: Vec::new(),
            faults,
            lacking,
            disputed,
        }
    }

    /// Settles the place that `self.path` leads to. None if the result has nothing there.
    pub(super) fn visit(&mut self, nodes: Places<N>) -> Result<Option<Tree<N>>> {
        let (found, unreadable) = self.look(nodes)?;
        let mut rule = self.policy.rule_of(&dotted(&self.path));
        let voters =
            self.sound(self.voters.clone()).filter(|voter| !unreadable.contains_key(voter));
        let standard = commonest(voters.map(|voter| outline(&found[voter]))).map(|vote| vote.0);
        // Published checkpoints often hold buffers that their libraries leave out when saving.
        let lacks = |client: &usize| found[*client].is_none() && !unreadable.contains_key(client);
        let is_entry = !matches!(standard, None | Some(Outline::NoEntry));
        if self.is_partial && is_entry && 2 * self.sound(0..self.n).filter(lacks).count() > self.n {
            self.absent.extend(rule.take().map(|_| dotted(&self.path)));
        }
        // What a client has in place of a skipped entry or of a non-number does no harm.
        if (rule.is_some() || self.path.is_empty()) && standard != Some(Outline::Other) {
            if unreadable.len() == self.n && self.voters.start == 0 {
                return Err(Error::NoUpdates(unreadable));
            }
            unreadable.iter().try_for_each(|(&client, cause)| self.blame(client, cause.clone()))?;
        }
        match (standard, rule) {
            (Some(Outline::NoEntry), _) => self.container(found, rule.is_none()),
            (Some(Outline::Array(shape)), Some(rule)) => {
                let shape = shape.to_vec();
                self.array(found, shape, rule).map(Some)
            }
            (Some(Outline::Other), Some(_)) => self.other(found, &unreadable),
            (Some(_), None) if self.has_base => {
                // What the clients have there is not looked at.
                let base = found.into_iter().nth(self.n).flatten().map(|(node, _)| node);
                let places = (0..self.n).map(|_| None).chain([base]).collect();
                Ok(Some(Tree::Other(places, self.n)))
            }
            _ => Ok(None),
        }
    }

    /// Each node's content, or else why it has none.
    fn look(&mut self, nodes: Places<N>) -> Result<(Found<N>, Faults)> {
        let mut unreadable = Faults::new();
        let mut found: Found<N> = Vec::with_capacity(nodes.len());
        for (client, node) in nodes.into_iter().enumerate() {
            let content = node.as_ref().map(|node| self.content(node)).transpose();
            found.push(node.zip(self.or_note(content, client, &mut unreadable)?.flatten()));
        }
        let voters =
            self.sound(self.voters.clone()).filter(|voter| !unreadable.contains_key(voter));
        let (_, usual) = middles(voters.map(|voter| length(&found[voter]))).unwrap_or_default();
        for (client, place) in found.iter_mut().enumerate() {
            let Some((node, content @ Content::Container(_))) = place else { continue };
            let numbers = self.afford(client, content, usual).and_then(|()| node.as_numbers());
            match self.or_note(numbers, client, &mut unreadable)? {
                Some(Some(numbers)) => *content = Content::Numbers(numbers),
                Some(None) => {}
                None => *place = None,
            }
        }
        Ok((found, unreadable))
    }

    fn content(&self, node: &N) -> Result<Content, Failure> {
        if self.path.len() > MOST_LEVELS {
            return Err(Failure::Client(format!("is nested more than {MOST_LEVELS} deep")));
        }
        match node.content()? {
            Content::Other { description, .. } if self.path.is_empty() => {
                Err(Failure::Client(format!("has {description}")))
            }
            content => Ok(content),
        }
    }

    /// Takes the items that a container has beyond the `usual` number from its client's spare ones.
    fn afford(&mut self, client: usize, content: &Content, usual: usize) -> Result<(), Failure> {
        let &Content::Container(length) = content else { return Ok(()) };
        let left = self.spare[client].checked_sub(length.saturating_sub(usual));
        let too_long = || Failure::Client(format!("has {length} entries instead of {usual}"));
        left.map(|left| self.spare[client] = left).ok_or_else(too_long)
    }

    fn array(&mut self, found: Found<N>, shape: Vec<usize>, rule: usize) -> Result<Tree<N>> {
        let mut places = Vec::from_iter(found.iter().map(|_| None));
        for (client, place) in found.into_iter().enumerate() {
            match place {
                Some((node, Content::Numbers(own))) if own.shape == shape => {
                    places[client] = Some((node, own));
                }
                Some((_, Content::Numbers(own))) => {
                    let cause = other_shape::<N>(&own.shape, &shape);
                    self.blame(client, cause + &at::<N>(&self.path))?;
                }
                Some((_, Content::Other { description, .. })) => {
                    self.blame(client, format!("has {description}{}", at::<N>(&self.path)))?;
                }
                _ => self.note_lack(client),
            }
        }
        self.arrays.push(Array { path: self.path.clone(), shape, rule, places });
        Ok(Tree::Array(self.arrays.len() - 1))
    }

    fn other(&mut self, found: Found<N>, unreadable: &Faults) -> Result<Option<Tree<N>>> {
        for client in (0..self.n).filter(|client| !unreadable.contains_key(client)) {
            if found[client].is_none() {
                self.note_lack(client);
            }
        }
        self.others += 1;
        let winner = other::agreed(&found[..self.n], self.f)?.unwrap_or(self.n);
        let is_settled = winner < found.len();
        if !is_settled && self.disputed.is_none() {
            self.disputed = Some(format!(
                "the {} {} is not a number, and no more than f={} clients agree on it; leave it \
                 out by giving `{}` the rule `skip`",
                N::NOUN,
                N::show_path(&self.path),
                self.f,
                dotted(&self.path).escape_debug()
            ));
        }
        let places = found.into_iter().map(|place| Some(place?.0)).collect();
        Ok(is_settled.then_some(Tree::Other(places, winner)))
    }

    fn note_lack(&mut self, client: usize) {
        self.lacking.entry(client).or_insert_with(|| match self.path.is_empty() {
            true => "is not one array".into(),
            false => format!("has no {} {}", N::NOUN, N::show_path(&self.path)),
        });
    }

    pub(super) fn sound(&self, clients: Range<usize>) -> impl Iterator<Item = usize> {
        clients.filter(|client| !self.faults.contains_key(client))
    }

    /// The first cause for each client is the one that is kept.
    pub(super) fn blame(&mut self, client: usize, cause: String) -> Result<()> {
        if client == self.n {
            return Err(Error::Like(cause));
        }
        self.faults.entry(client).or_insert(cause);
        Ok(())
    }

    /// A node's answer, or None with the cause in `failed`.
    pub(super) fn or_note<T>(
        &self,
        answer: Result<T, Failure>,
        client: usize,
        failed: &mut Faults,
    ) -> Result<Option<T>> {
        answer.map(Some).or_else(|failure| {
            failed.insert(client, failure.cause()? + &at::<N>(&self.path));
            Ok(None)
        })
    }
}

fn outline<N>(place: &Option<(N, Content)>) -> Outline<'_> {
    match place {
        None | Some((_, Content::Container(_))) => Outline::NoEntry,
        Some((_, Content::Numbers(numbers))) => Outline::Array(&numbers.shape),
        Some((_, Content::Other { .. })) => Outline::Other,
    }
}

/// How many items a container may have to stand for what is at this place.
fn length<N>(place: &Option<(N, Content)>) -> usize {
    match place {
        Some((_, Content::Container(length))) => *length,
        Some((_, Content::Numbers(numbers))) if numbers.shape.len() == 1 => numbers.shape[0],
        _ => 0,
    }
}
