//! The outline of the result, from which the command writes a file and Python builds an object.

use std::ops::Range;

use byzopt_formats::Dtype;

use crate::lora::Paired;
use crate::node::Node;
use crate::structure::{Structure, Tree};
use crate::table::Table;
use crate::values::{Entry, Factors};

/// One place of the result.
pub struct Output<'a, N> {
    /// What to take the outward form from, such as the class and the device: the node of the
    /// server's model, or else those of the clients that were kept. Some of these may be hostile.
    pub examples: Vec<&'a N>,
    /// What is there.
    pub value: Value<'a, N>,
}

/// What the result has at one place.
pub enum Value<'a, N> {
    /// Its items, in their order.
    Container(Vec<Output<'a, N>>),
    /// An array.
    Array {
        /// Where a [`Store`](crate::Store) gets its values.
        slot: usize,
        /// Of the values.
        dtype: Dtype,
        /// Empty for a single number.
        shape: Vec<usize>,
        /// If the result has a row: the columns that are its values, or their parts, as they stand.
        /// The store then gets none.
        columns: Option<Range<usize>>,
        /// Whether it is just what most clients sent.
        is_passed: bool,
    },
    /// The value of this node: a non-number, or the base's entry in place of a skipped one.
    Other(&'a N),
}

struct Assembly<'a, 't, N> {
    structure: &'a Structure<Paired<N>>,
    /// The places whose nodes are the examples.
    examples: Vec<usize>,
    /// By their indices: each entry, its columns if they are its values, and whether it is passed.
    entries: Vec<(&'t Entry, Option<Range<usize>>, bool)>,
}

pub(crate) fn output<'a, N: Node>(
    structure: &'a Structure<Paired<N>>,
    table: &Table,
) -> Output<'a, N> {
    let floats = table.floats.iter().map(|floats| {
        let columns = table.stands_in_row(floats).then(|| floats.columns.clone());
        (floats.entry, columns, floats.passed.is_some())
    });
    let integers = table.integers.iter().map(|integers| (integers.entry, None, false));
    let mut entries = Vec::from_iter(floats.chain(integers));
    entries.sort_by_key(|(entry, ..)| entry.index);
    let examples = if structure.has_like { vec![structure.n] } else { table.kept().collect() };
    let mut whole = Vec::new();
    Assembly { structure, examples, entries }.add(&structure.tree, &mut whole);
    whole.swap_remove(0)
}

impl<'a, N: Node> Assembly<'a, '_, N> {
    /// Adds what `tree` becomes to `out`: one item, or the two factors of a product.
    fn add(&self, tree: &'a Tree<Paired<N>>, out: &mut Vec<Output<'a, N>>) {
        let plain = |places: &'a [Option<Paired<N>>]| {
            self.examples.iter().filter_map(|&place| places[place].as_ref()?.plain()).collect()
        };
        match tree {
            Tree::Container(places, items) => {
                let mut own = Vec::new();
                items.iter().for_each(|(_, item)| self.add(item, &mut own));
                out.push(Output { examples: plain(places), value: Value::Container(own) });
            }
            Tree::Other(places, winner) => match &places[*winner] {
                Some(Paired::Plain(node, _)) => {
                    out.push(Output { examples: plain(places), value: Value::Other(node) });
                }
                Some(Paired::Product(pair)) => out.extend(
                    pair.factors
                        .iter()
                        .map(|node| Output { examples: vec![node], value: Value::Other(node) }),
                ),
                None => unreachable!("the winner has a node"),
            },
            &Tree::Array(index) => self.add_array(index, out),
        }
    }

    fn add_array(&self, index: usize, out: &mut Vec<Output<'a, N>>) {
        let (array, (entry, columns, is_passed)) =
            (&self.structure.arrays[index], &self.entries[index]);
        let nodes =
            self.examples.iter().filter_map(|&place| Some(&array.places[place].as_ref()?.0));
        let mut add = |examples, slot, shape| {
            let (dtype, columns, is_passed) = (entry.dtype, columns.clone(), *is_passed);
            out.push(Output {
                examples,
                value: Value::Array { slot, dtype, shape, columns, is_passed },
            });
        };
        let Some(Factors { rows, rank, slot }) = entry.factors else {
            return add(nodes.filter_map(Paired::plain).collect(), index, array.shape.clone());
        };
        let factor = |which: usize| {
            nodes.clone().filter_map(|node| Some(&node.pair()?.factors[which])).collect()
        };
        add(factor(0), index, [&[rank], &array.shape[1..]].concat());
        add(factor(1), slot, [vec![rows, rank], vec![1; array.shape.len() - 2]].concat());
    }
}
