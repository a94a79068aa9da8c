//! The standard structure: the entries and shapes that most clients have, or the server's model.

mod container;
mod other;
mod walk;

use crate::error::{Error, Faults, Result, require_few};
use crate::node::{Key, Node, Numbers};
use crate::options::Options;

/// The standard structure, and where each client that fits it keeps each entry.
pub(crate) struct Structure<N> {
    pub(crate) n: usize,
    pub(crate) f: usize,
    pub(crate) has_like: bool,
    pub(crate) tree: Tree<N>,
    /// The entries of numbers, in the order of their keys' spellings. A rule's state is by column,
    /// so no client's own order may decide this one.
    pub(crate) arrays: Vec<Array<N>>,
    /// How many entries are not numbers.
    pub(crate) others: usize,
    /// The base's entries that most clients lack. They count as skipped.
    pub(crate) absent: Vec<String>,
    pub(crate) faults: Faults,
}

/// What each client has at one place, and then what the server's model has, if there is one.
pub(crate) type Places<T> = Vec<Option<T>>;

pub(crate) enum Tree<N> {
    /// With its items in the order of the result.
    Container(Places<N>, Vec<(Key, Self)>),
    /// An index into [`Structure::arrays`].
    Array(usize),
    /// With the index of the place whose value won the vote, or is the base's of a skipped entry.
    Other(Places<N>, usize),
}

pub(crate) struct Array<N> {
    pub(crate) path: Vec<Key>,
    pub(crate) shape: Vec<usize>,
    /// An index into the policy's rules.
    pub(crate) rule: usize,
    pub(crate) places: Places<(N, Numbers)>,
}

impl<N> Array<N> {
    pub(crate) fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &axis| axis.saturating_mul(count))
    }
}

impl<N: Node> Structure<N> {
    /// Compares the clients' `updates` with `like`, or without it with each other, and notes which
    /// of them are faulty.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, more than f clients are faulty, `like` is no update, the standard has no array,
    /// or the clients do not agree on an entry that is not a number.
    pub(crate) fn vote(updates: Vec<N>, like: Option<N>, options: &Options) -> Result<Self> {
        let (n, f, has_like, policy) = (updates.len(), options.f, like.is_some(), &options.policy);
        byzopt::kappa_lower_bound(n, f)?;
        let mut walk = walk::Walk::new(n, has_like, options);
        let tree = walk.visit(updates.into_iter().chain(like).map(Some).collect())?;
        let walk::Walk { arrays, others, absent, faults, lacking, disputed, .. } = walk;
        let faults: Faults = lacking.into_iter().chain(faults).collect();
        require_few(&faults, f)?;
        if let Some(cause) = disputed {
            return Err(Error::Invalid(cause));
        }
        let Some(tree) = tree.filter(|_| !arrays.is_empty()) else {
            let left = if policy.skips_any() { " that is not skipped" } else { "" };
            return Err(Error::Invalid(format!("the updates are empty: they hold no array{left}")));
        };
        Ok(Self { n, f, has_like, tree, arrays, others, absent, faults })
    }

    /// How many numbers one update has.
    pub(crate) fn size(&self) -> usize {
        self.arrays.iter().map(Array::count).fold(0, usize::saturating_add)
    }
}
