//! The sorting networks that the kernels use, as data, and a check that they sort.

use std::collections::BTreeSet;

use super::columns::{Columns, with_size};
use super::network::{MAX_BLOCK, NetworkListing, Unrolled};

/// Every sorter and then every merger, each by size. Not part of the public interface.
pub fn sorting_networks() -> Vec<NetworkListing> {
    // More rows than these only make more blocks, of the same sizes.
    let layouts = || (1..=2 * MAX_BLOCK).map(Columns::new);
    let sorted = BTreeSet::from_iter(layouts().map(|layout| layout.size));
    let merged = layouts().filter(|layout| !layout.is_one_block()).map(|layout| layout.block);
    let sorter = |size| with_size!(size, N => Unrolled::<N, false>::listing());
    let merger = |size| with_size!(size, N => Unrolled::<N, true>::listing(), among 20 26 32);
    let mergers = BTreeSet::from_iter(merged).into_iter().map(merger);
    sorted.into_iter().map(sorter).chain(mergers).collect()
}

impl NetworkListing {
    /// Whether it sorts every input of zeros and ones, and so any input. It follows the patterns that
    /// the wires can hold from comparator to comparator.
    pub fn sorts_zeros_and_ones(&self) -> bool {
        let n = self.order.len();
        let mut groups = match self.is_merge {
            true => vec![Group::sorted_run(0, n / 2), Group::sorted_run(n / 2, n)],
            false => (0..n).map(|wire| Group::sorted_run(wire, wire + 1)).collect(),
        };
        for &(low, high) in &self.comparators {
            let both = 1 << low | 1 << high;
            let touched = groups.extract_if(.., |group| group.wires & both != 0);
            let mut group = touched.reduce(Group::joined).expect("each wire is in a group");
            for pattern in group.patterns.iter_mut().filter(|pattern| **pattern & both == 1 << low)
            {
                *pattern ^= both;
            }
            group.patterns.sort_unstable();
            group.patterns.dedup();
            groups.push(group);
        }
        let all = groups.into_iter().reduce(Group::joined).expect("each wire is in a group");
        all.patterns.iter().all(|pattern| self.order.is_sorted_by_key(|wire| pattern >> wire & 1))
    }
}

/// Wires that comparators have joined, and the patterns that they can hold. Bit i is for wire i.
struct Group {
    wires: u64,
    patterns: Vec<u64>,
}

impl Group {
    fn sorted_run(first: usize, end: usize) -> Self {
        let ones_from = |wire: usize| (1 << end) - (1 << wire);
        Self { wires: ones_from(first), patterns: (first..=end).map(ones_from).collect() }
    }

    /// Two groups are independent, so any pattern of one goes with any of the other.
    fn joined(self, other: Self) -> Self {
        let pairs = self.patterns.iter().flat_map(|a| other.patterns.iter().map(move |b| a | b));
        Self { wires: self.wires | other.wires, patterns: pairs.collect() }
    }
}
