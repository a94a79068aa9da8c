//! A place without an entry: most clients have a container there, or nothing at all.

use std::collections::BTreeMap;
use std::ops::Range;

use super::walk::{Found, Walk};
use super::{Places, Tree};
use crate::error::{Faults, Result};
use crate::node::{Content, Key, Node};
use crate::vote::commonest;

/// The clients that have an item, each with the item's position in its container.
type Holders<N> = Vec<(usize, usize, Key, N)>;

struct Item<N> {
    key: Key,
    tree: Tree<N>,
    positions: Places<usize>,
}

impl<N: Node> Walk<'_, N> {
    /// Settles each item that any client has here. A client with an entry here is faulty, unless
    /// that `is_skipped`.
    pub(super) fn container(
        &mut self,
        found: Found<N>,
        is_skipped: bool,
    ) -> Result<Option<Tree<N>>> {
        let (mut items, mut failed) = (BTreeMap::<String, Holders<N>>::new(), Faults::new());
        for client in self.sound(0..found.len()) {
            let Some((node, Content::Container(_))) = &found[client] else { continue };
            let children = self.or_note(node.children(), client, &mut failed)?;
            for (position, (key, child)) in children.into_iter().flatten().enumerate() {
                let holders = match items.get_mut(&key.spelling) {
                    Some(holders) => holders,
                    None => items.entry(key.spelling.clone()).or_default(),
                };
                if holders.last().is_some_and(|last| last.0 == client) {
                    let place = N::show_path(&[&self.path[..], &[key]].concat());
                    failed.insert(client, format!("has the {} {place} twice", N::NOUN));
                    break;
                }
                holders.push((client, position, key, child));
            }
        }
        failed.into_iter().try_for_each(|(client, cause)| self.blame(client, cause))?;

        // A client that has renamed an entry is told which one it lacks, so rare items come last.
        let voters = self.sound(self.voters.clone()).count();
        let votes = |holders: &Holders<N>| {
            holders.iter().filter(|holder| self.voters.contains(&holder.0)).count()
        };
        let (rare, common): (Vec<_>, Vec<_>) =
            items.into_values().partition(|holders| 2 * votes(holders) < voters);
        let is_empty = |voter: &usize| matches!(found[*voter], Some((_, Content::Container(0))));
        let was_empty = 2 * self.sound(self.voters.clone()).filter(is_empty).count() > voters;
        let mut children = Vec::new();
        for holders in common.into_iter().chain(rare) {
            children.extend(self.item(holders, found.len())?);
        }

        let mut containers = Vec::new();
        for (client, place) in found.into_iter().enumerate() {
            let is_leaf = !matches!(place, None | Some((_, Content::Container(_))));
            if is_leaf && !is_skipped {
                let cause = self.lacking.remove(&client).unwrap_or_else(|| self.unexpected());
                self.blame(client, cause)?;
            }
            containers.push(place.filter(|_| !is_leaf).map(|(node, _)| node));
        }
        // A container of which every item is skipped goes with them.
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
            (Vec::from_iter((0..places).map(|_| None)), vec![None; places]);
        for (client, position, _, node) in holders {
            nodes[client] = Some(node);
            positions[client] = Some(position);
        }
        let tree = self.visit(nodes)?;
        Ok(self.path.pop().zip(tree).map(|(key, tree)| Item { key, tree, positions }))
    }

    /// The items in the order that the server's model or more than f clients have, or else sorted.
    fn in_order(&self, items: Vec<Item<N>>) -> Vec<(Key, Tree<N>)> {
        let order_of = |voter: usize| {
            let mut order: Vec<usize> = (0..items.len()).collect();
            order.sort_by_cached_key(|&item| items[item].positions[voter]);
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

    fn unexpected(&self) -> String {
        match self.path.is_empty() {
            true => "is one array".into(),
            false => format!("has the unexpected {} {}", N::NOUN, N::show_path(&self.path)),
        }
    }
}
