//! All that a model file says of its tensors but their values.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::dtype::{Dtype, Kind};
use super::{Faulty, MOST_AXES};
use crate::console::quote;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensor {
    pub name: String,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

/// The tensors in the order of the file, and the text that safetensors keeps beside them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub tensors: Vec<Tensor>,
    pub metadata: BTreeMap<String, String>,
}

/// What two models must share to be aggregated.
type Outline<'a> = BTreeMap<&'a str, (&'a [usize], Kind)>;

impl Tensor {
    /// Refuses a shape whose number of bytes overflows.
    pub fn new(name: String, dtype: Dtype, shape: Vec<usize>) -> Faulty<Self> {
        let bytes = shape.iter().try_fold(dtype.size(), |bytes, &axis| bytes.checked_mul(axis));
        if bytes.is_none() || shape.len() > MOST_AXES {
            return Err(format!("has a shape too large for any file at {}", quote(&name)));
        }
        Ok(Self { name, dtype, shape })
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.count() * self.dtype.size()
    }

    pub fn is_float(&self) -> bool {
        self.dtype.kind() == Kind::Floats
    }
}

impl Layout {
    /// The outline that most of `layouts` have, in the order and dtypes of the most among those.
    /// Of the metadata it keeps what over half of them say, so that no few clients can write it.
    pub fn of_majority(layouts: &[&Self]) -> Option<Self> {
        let outline = most_common(layouts.iter().map(|layout| layout.outline()))?;
        let alike = layouts.iter().filter(|layout| layout.outline() == outline);
        let tensors = most_common(alike.map(|layout| &layout.tensors))?.clone();
        let mut votes = BTreeMap::new();
        for pair in layouts.iter().flat_map(|layout| &layout.metadata) {
            *votes.entry(pair).or_insert(0) += 1;
        }
        let agreed = votes.into_iter().filter(|&(_, votes)| 2 * votes > layouts.len());
        let metadata = agreed.map(|((key, value), _)| (key.clone(), value.clone())).collect();
        Some(Self { tensors, metadata })
    }

    /// Says how `other` differs in its outline.
    pub fn require_match(&self, other: &Self) -> Faulty<()> {
        let (expected, found) = (self.outline(), other.outline());
        for (name, (shape, kind)) in &expected {
            let difference = match found.get(name) {
                None => "has no tensor".into(),
                Some((own, _)) if own != shape => {
                    format!("has the shape {own:?} instead of {shape:?} at")
                }
                Some((_, own)) if own != kind => {
                    format!("has {} instead of {} at", own.word(), kind.word())
                }
                Some(_) => continue,
            };
            return Err(format!("{difference} {}", quote(name)));
        }
        match found.keys().find(|name| !expected.contains_key(*name)) {
            Some(name) => Err(format!("has the unexpected tensor {}", quote(name))),
            None => Ok(()),
        }
    }

    /// The indices of the tensors by name, so that the order in a file decides no column.
    pub fn by_name(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.tensors.len()).collect();
        order.sort_by_key(|&index| &self.tensors[index].name);
        order
    }

    fn outline(&self) -> Outline<'_> {
        let tensors = self.tensors.iter();
        tensors.map(|t| (t.name.as_str(), (t.shape.as_slice(), t.dtype.kind()))).collect()
    }
}

/// The first of them on a tie.
fn most_common<T: Eq + Hash>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut votes = HashMap::new();
    for (index, item) in items.enumerate() {
        votes.entry(item).or_insert((0, Reverse(index))).0 += 1;
    }
    votes.into_iter().max_by_key(|(_, rank)| *rank).map(|(item, _)| item)
}
