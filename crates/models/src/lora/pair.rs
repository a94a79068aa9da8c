//! An update in which each pair of LoRA factors is one entry: their product.

use std::collections::HashMap;
use std::ops::Range;

use byzopt_formats::{Dtype, Kind};

use crate::node::{Content, Failure, Key, Node, Numbers, Origin};
use crate::values::{Cell, UNDECLARED};
use crate::view::{Holder, Product, Source};

/// The part of a name that marks the factor A, the factor B, and here their product.
const MARKS: [[&str; 3]; 2] = [
    ["lora_A", "lora_B", "lora_BA"],
    ["lora_embedding_A", "lora_embedding_B", "lora_embedding_BA"],
];

pub(crate) enum Paired<N> {
    /// With whether to pair the factors within it.
    Plain(N, bool),
    Product(Box<Pair<N>>),
}

pub(crate) struct Pair<N> {
    /// A and B. A has the shape [rank, inputs, ...], and B [outputs, rank, 1, ...].
    pub(crate) factors: [N; 2],
    numbers: [Numbers; 2],
    /// The name up to the mark.
    pub(super) module: String,
}

pub(crate) enum PairedBytes<B> {
    Plain(B),
    /// A and B, their rank and the scale.
    Product(Box<[Cell<B>; 2]>, usize, f64),
}

/// Where the mark is in a factor's name, its row of [`MARKS`], and whether it is B.
fn mark(name: &str) -> Option<(Range<usize>, [&'static str; 3], bool)> {
    let mut start = 0;
    name.split('.').find_map(|part| {
        let place = start..start + part.len();
        start = place.end + 1;
        let marks = MARKS.into_iter().find(|marks| marks[..2].contains(&part))?;
        Some((place, marks, part == marks[1]))
    })
}

/// Whether an entry of this name is a LoRA factor.
pub(crate) fn is_factor(name: &str) -> bool {
    mark(name).is_some()
}

impl<N: Node> Paired<N> {
    pub(crate) fn new(node: N, pairs_factors: bool) -> Self {
        Self::Plain(node, pairs_factors)
    }

    pub(crate) fn plain(&self) -> Option<&N> {
        if let Self::Plain(node, _) = self { Some(node) } else { None }
    }

    pub(crate) fn pair(&self) -> Option<&Pair<N>> {
        if let Self::Product(pair) = self { Some(pair) } else { None }
    }
}

impl<N: Node> Pair<N> {
    fn new(factors: [N; 2], module: &str) -> Result<Option<Self>, Failure> {
        let [Content::Numbers(a), Content::Numbers(b)] =
            [factors[0].content()?, factors[1].content()?]
        else {
            return Ok(None);
        };
        let shapes_fit = match (&a.shape[..], &b.shape[..]) {
            ([rank, _, kernel @ ..], [_, same, ones @ ..]) => {
                rank == same && kernel.len() == ones.len() && ones.iter().all(|&axis| axis == 1)
            }
            _ => false,
        };
        let are_floats =
            |own: &Numbers| own.dtype.kind() == Kind::Floats && !own.shape.contains(&0);
        let fits = shapes_fit && are_floats(&a) && are_floats(&b);
        Ok(fits.then(|| Self { factors, numbers: [a, b], module: module.into() }))
    }

    pub(super) fn rank(&self) -> usize {
        self.numbers[0].shape[0]
    }

    pub(super) fn scale(&self) -> f64 {
        self.factors[0].lora_scale(&self.module, self.rank())
    }

    fn read(&self, which: usize) -> Result<Cell<N::Bytes>, Failure> {
        let Numbers { dtype, shape, .. } = &self.numbers[which];
        let count = shape.iter().fold(1, |count: usize, &axis| count.saturating_mul(axis));
        let cell = Cell::new(*dtype, count, self.factors[which].read()?);
        cell.ok_or_else(|| Failure::Client(UNDECLARED.into()))
    }
}

/// Replaces each factor A among `children` by the product, and takes out its B.
fn pair_up<N: Node>(children: Vec<(Key, N)>) -> Result<Vec<(Key, Paired<N>)>, Failure> {
    let (lefts, others): (Vec<_>, Vec<_>) =
        children.into_iter().partition(|(key, _)| mark(&key.name).is_some_and(|mark| mark.2));
    let mut lefts: HashMap<_, _> = lefts.into_iter().map(|own| (own.0.name.clone(), own)).collect();
    let faulty =
        |cause: &str, key: Key| Failure::Client(format!("{cause} {}", N::show_path(&[key])));
    let mut paired = Vec::new();
    for (key, node) in others {
        let Some((place, [a, b, product], _)) = mark(&key.name) else {
            paired.push((key, Paired::Plain(node, true)));
            continue;
        };
        let (before, after) = (&key.name[..place.start], &key.name[place.end..]);
        let Some((_, left)) = lefts.remove(&format!("{before}{b}{after}")) else {
            return Err(faulty("has no factor B for", key));
        };
        let Some(pair) = Pair::new([node, left], before.trim_end_matches('.'))? else {
            return Err(faulty(
                "has LoRA factors that are not two matrices of floats of one rank:",
                key,
            ));
        };
        let name = format!("{before}{product}{after}");
        let spelling =
            key.spelling.replacen(&format!("{before}{a}"), &format!("{before}{product}"), 1);
        paired.push((Key { spelling, name }, Paired::Product(Box::new(pair))));
    }
    match lefts.into_values().min_by(|a, b| a.0.name.cmp(&b.0.name)) {
        Some((key, _)) => Err(faulty("has no factor A for", key)),
        None => Ok(paired),
    }
}

impl<N: Node> Node for Paired<N> {
    type Bytes = PairedBytes<N::Bytes>;

    const NOUN: &str = N::NOUN;

    fn content(&self) -> Result<Content, Failure> {
        let [a, b] = match self {
            Self::Plain(node, _) => return node.content(),
            Self::Product(pair) => &pair.numbers,
        };
        let shape = [&b.shape[..1], &a.shape[1..]].concat();
        let dtype = Dtype::narrowest(&[a.dtype, b.dtype], 2);
        Ok(Content::Numbers(Numbers { dtype, shape, origin: Origin::Typed }))
    }

    fn as_numbers(&self) -> Result<Option<Numbers>, Failure> {
        self.plain().map_or(Ok(None), N::as_numbers)
    }

    fn children(&self) -> Result<Vec<(Key, Self)>, Failure> {
        let &Self::Plain(ref node, pairs_factors) = self else { return Ok(Vec::new()) };
        if pairs_factors {
            return pair_up(node.children()?);
        }
        Ok(node
            .children()?
            .into_iter()
            .map(|(key, node)| (key, Self::Plain(node, false)))
            .collect())
    }

    fn read(&self) -> Result<Self::Bytes, Failure> {
        Ok(match self {
            Self::Plain(node, _) => PairedBytes::Plain(node.read()?),
            Self::Product(pair) => PairedBytes::Product(
                Box::new([pair.read(0)?, pair.read(1)?]),
                pair.rank(),
                pair.scale(),
            ),
        })
    }

    fn equals(&self, other: &Self) -> Result<bool, Failure> {
        self.plain().zip(other.plain()).map_or(Ok(false), |(own, other)| own.equals(other))
    }

    fn show_path(path: &[Key]) -> String {
        N::show_path(path)
    }

    fn show_shape(shape: &[usize]) -> String {
        N::show_shape(shape)
    }

    fn show_dtype(dtype: Dtype) -> &'static str {
        N::show_dtype(dtype)
    }
}

impl<B: Holder> Holder for PairedBytes<B> {
    fn source(&self) -> Source<'_> {
        match *self {
            Self::Plain(ref holder) => holder.source(),
            Self::Product(ref cells, rank, scale) => {
                let [right, left] = [cells[0].view(), cells[1].view()];
                Source::Product(Box::new(Product { left, right, rank, scale }))
            }
        }
    }
}
