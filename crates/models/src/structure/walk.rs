//! The walk through all updates side by side.
//!
//! At each place the clients vote on what is there: nothing, a container, an array of some shape or
//! a non-number. A client that loses is faulty, and is not looked at again. A container is opened
//! only if it is about as long as the others at its place. So the work on any update is bounded by
//! the size of the standard one, however deep, wide or cyclic it is.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::{Array, Places, Tree, other};
use crate::error::{Error, Faults, Result};
use crate::node::{Content, Failure, Key, Node, at, dotted};
use crate::policy::Policy;
use crate::vote::{commonest, median};

const MOST_LEVELS: usize = 32;
/// How many items a client may have beyond the usual numbers, in its whole update. A few are looked
/// at to name the first one that is unexpected; skipped entries may rightly be many.
const SPARE_ITEMS: usize = 64;
const SPARE_ITEMS_WITH_SKIP: usize = 1 << 16;

pub(super) struct Walk<'a, N> {
    policy: &'a Policy,
    n: usize,
    f: usize,
    /// The places that decide the standard: the clients', or that of the server's model.
    voters: Range<usize>,
    spare: Vec<usize>,
    path: Vec<Key>,
    pub(super) arrays: Vec<Array<N>>,
    pub(super) others: usize,
    pub(super) faults: Faults,
    /// The error for the first non-number on which too few clients agree.
    pub(super) disputed: Option<String>,
}

/// What is put to the vote.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Outline<'a> {
    Absent,
    Container,
    Array(&'a [usize]),
    Other,
}

type Found<N> = Places<(N, Content)>;

/// The clients that have an item, each with the item's position in its container.
type Holders<N> = Vec<(usize, usize, Key, N)>;

impl<'a, N: Node> Walk<'a, N> {
    pub(super) fn new(n: usize, f: usize, has_like: bool, policy: &'a Policy) -> Self {
        let voters = if has_like { n..n + 1 } else { 0..n };
        let spare = if policy.skips_any() { SPARE_ITEMS_WITH_SKIP } else { SPARE_ITEMS };
        let (spare, path, arrays) = (vec![spare; voters.end], Vec::new(), Vec::new());
        let (faults, disputed) = (Faults::new(), None);
        Self { policy, n, f, voters, spare, path, arrays, others: 0, faults, disputed }
    }

    /// Settles the place that `self.path` leads to. None if the result has nothing there.
    pub(super) fn visit(&mut self, nodes: Places<N>) -> Result<Option<Tree<N>>> {
        let (found, unreadable) = self.look(nodes)?;
        let rule = self.policy.rule_of(&dotted(&self.path));
        let voters =
            self.sound(self.voters.clone()).filter(|voter| !unreadable.contains_key(voter));
        let standard = commonest(voters.map(|voter| outline(&found[voter]))).map(|vote| vote.0);
        // What a client has in place of a skipped entry or of a non-number does no harm.
        if (rule.is_some() || self.path.is_empty()) && standard != Some(Outline::Other) {
            if unreadable.len() == self.n && self.voters.start == 0 {
                return Err(Error::NoUpdates(unreadable));
            }
            unreadable.iter().try_for_each(|(&client, cause)| self.blame(client, cause.clone()))?;
        }
        match (standard, rule) {
            (Some(Outline::Container), _) => self.container(found, rule.is_none()),
            (Some(Outline::Absent), _) => self.container(found, rule.is_none()).map(|_| None),
            (Some(Outline::Array(shape)), Some(rule)) => {
                let shape = shape.to_vec();
                self.array(found, shape, rule).map(Some)
            }
            (Some(Outline::Other), Some(_)) => self.other(found, &unreadable),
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
        let usual = median(voters.map(|voter| length(&found[voter])));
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

    fn content(&self, node: &N) -> std::result::Result<Content, Failure> {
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
    fn afford(
        &mut self,
        client: usize,
        content: &Content,
        usual: usize,
    ) -> std::result::Result<(), Failure> {
        let &Content::Container(length) = content else { return Ok(()) };
        let left = self.spare[client].checked_sub(length.saturating_sub(usual));
        let too_long = || Failure::Client(format!("has {length} entries instead of {usual}"));
        left.map(|left| self.spare[client] = left).ok_or_else(too_long)
    }

    /// Also the way to deal with a place that most clients lack: all that is in it is unexpected.
    fn container(&mut self, found: Found<N>, is_skipped: bool) -> Result<Option<Tree<N>>> {
        let (mut items, mut failed) = (BTreeMap::<String, Holders<N>>::new(), Faults::new());
        for client in self.sound(0..found.len()) {
            let Some((node, Content::Container(_))) = &found[client] else { continue };
            let children = self.or_note(node.children(), client, &mut failed)?;
            for (position, (key, child)) in children.into_iter().flatten().enumerate() {
                let holders = items.entry(key.spelling.clone()).or_default();
                if holders.last().is_some_and(|last| last.0 == client) {
                    let place = N::show_path(&[&self.path[..], &[key]].concat());
                    failed.insert(client, format!("has the {} {place} twice", N::NOUN));
                    break;
                }
                holders.push((client, position, key, child));
            }
        }
        failed.into_iter().try_for_each(|(client, cause)| self.blame(client, cause))?;

        // What a client has too many says more about it than what it lacks, so that comes first.
        let voters = self.sound(self.voters.clone()).count();
        let votes = |holders: &Holders<N>| {
            holders.iter().filter(|holder| self.voters.contains(&holder.0)).count()
        };
        let (rare, common): (Vec<_>, Vec<_>) =
            items.into_values().partition(|holders| 2 * votes(holders) < voters);
        let was_empty = common.is_empty();
        let mut children = Vec::new();
        for holders in rare.into_iter().chain(common) {
            children.extend(self.item(holders, found.len())?);
        }

        let mut containers = Vec::new();
        for (client, place) in found.into_iter().enumerate() {
            let is_leaf = !matches!(outline(&place), Outline::Absent | Outline::Container);
            if is_leaf && !is_skipped {
                self.blame(client, self.unexpected())?;
            }
            containers.push(place.filter(|_| !is_leaf).map(|(node, _)| node));
        }
        let is_left_out = children.is_empty() && (is_skipped || !was_empty);
        Ok((!is_left_out).then(|| Tree::Container(containers, self.in_order(children))))
    }

    /// Settles one item of a container. It comes back with its position in each voter's container.
    fn item(&mut self, mut holders: Holders<N>, places: usize) -> Result<Option<Item<N>>> {
        holders.retain(|holder| !self.faults.contains_key(&holder.0));
        // A named tuple's fields go by position, and a hostile one could call them anything.
        let names = |range: Range<usize>| {
            let within = holders.iter().filter(|holder| range.contains(&holder.0));
            commonest(within.map(|holder| &holder.2.name))
        };
        let Some((name, _)) = names(self.voters.clone()).or_else(|| names(0..places)) else {
            return Ok(None);
        };
        self.path.push(Key { spelling: holders[0].2.spelling.clone(), name: name.clone() });
        let (mut nodes, mut positions) =
            (Vec::from_iter((0..places).map(|_| None)), HashMap::new());
        for (client, position, _, node) in holders {
            nodes[client] = Some(node);
            positions.insert(client, position);
        }
        let tree = self.visit(nodes)?;
        Ok(self.path.pop().zip(tree).map(|(key, tree)| Item { key, tree, positions }))
    }

    /// The items in the order that the server's model or more than f clients have, or else sorted.
    fn in_order(&self, items: Vec<Item<N>>) -> Vec<(Key, Tree<N>)> {
        let order_of = |voter: usize| {
            let mut order: Vec<usize> = (0..items.len()).collect();
            order.sort_by_cached_key(|&item| items[item].positions.get(&voter));
            order
        };
        let least = if self.voters.start == 0 { self.f + 1 } else { 1 };
        let order =
            commonest(self.sound(self.voters.clone()).map(order_of)).filter(|vote| vote.1 >= least);
        let mut items: Places<_> =
            items.into_iter().map(|item| Some((item.key, item.tree))).collect();
        match order {
            Some((order, _)) => order.into_iter().filter_map(|item| items[item].take()).collect(),
            None => items.into_iter().flatten().collect(),
        }
    }

    fn array(&mut self, found: Found<N>, shape: Vec<usize>, rule: usize) -> Result<Tree<N>> {
        let mut places = Vec::with_capacity(found.len());
        for (client, place) in found.into_iter().enumerate() {
            let cause = match place {
                Some((node, Content::Numbers(own))) if own.shape == shape => {
                    places.push(Some((node, own)));
                    continue;
                }
                Some((_, Content::Numbers(own))) => {
                    let (own, shape) = (N::show_shape(&own.shape), N::show_shape(&shape));
                    format!("has the shape {own} instead of {shape}{}", at::<N>(&self.path))
                }
                Some((_, Content::Other { description, .. })) => {
                    format!("has {description}{}", at::<N>(&self.path))
                }
                _ => self.missing(),
            };
            self.blame(client, cause)?;
            places.push(None);
        }
        self.arrays.push(Array { path: self.path.clone(), shape, rule, places });
        Ok(Tree::Array(self.arrays.len() - 1))
    }

    fn other(&mut self, mut found: Found<N>, unreadable: &Faults) -> Result<Option<Tree<N>>> {
        for client in (0..self.n).filter(|client| !unreadable.contains_key(client)) {
            if found[client].is_none() {
                self.blame(client, self.missing())?;
            }
        }
        self.others += 1;
        let winner = other::agreed(&found[..self.n], self.f)?.unwrap_or(self.n);
        let value = found.get_mut(winner).and_then(Option::take);
        if value.is_none() && self.disputed.is_none() {
            self.disputed = Some(format!(
                "the {} {} is not a number, and no more than f={} clients agree on it; leave it \
                 out by giving `{}` the rule `skip`",
                N::NOUN,
                N::show_path(&self.path),
                self.f,
                dotted(&self.path).escape_debug()
            ));
        }
        Ok(value.map(|(node, _)| Tree::Other(node)))
    }

    fn missing(&self) -> String {
        match self.path.is_empty() {
            true => "is not one array".into(),
            false => format!("has no {} {}", N::NOUN, N::show_path(&self.path)),
        }
    }

    fn unexpected(&self) -> String {
        match self.path.is_empty() {
            true => "is one array".into(),
            false => format!("has the unexpected {} {}", N::NOUN, N::show_path(&self.path)),
        }
    }

    fn sound(&self, clients: Range<usize>) -> impl Iterator<Item = usize> {
        clients.filter(|client| !self.faults.contains_key(client))
    }

    /// The first cause for each client is the one that is kept.
    fn blame(&mut self, client: usize, cause: String) -> Result<()> {
        if client == self.n {
            return Err(Error::Like(cause));
        }
        self.faults.entry(client).or_insert(cause);
        Ok(())
    }

    /// A node's answer, or None with the cause in `failed`.
    fn or_note<T>(
        &self,
        answer: std::result::Result<T, Failure>,
        client: usize,
        failed: &mut Faults,
    ) -> Result<Option<T>> {
        let cause = match answer {
            Ok(answer) => return Ok(Some(answer)),
            Err(Failure::Server(cause)) => return Err(Error::Server(cause)),
            Err(Failure::Client(cause)) => cause,
            Err(Failure::Overflow) => "holds a number that is too large".into(),
        };
        failed.insert(client, cause + &at::<N>(&self.path));
        Ok(None)
    }
}

struct Item<N> {
    key: Key,
    tree: Tree<N>,
    positions: HashMap<usize, usize>,
}

fn outline<N>(place: &Option<(N, Content)>) -> Outline<'_> {
    match place {
        None => Outline::Absent,
        Some((_, Content::Container(_))) => Outline::Container,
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
