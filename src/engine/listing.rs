//! The sorting networks that the kernels use, as data.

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
