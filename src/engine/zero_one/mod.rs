//! Tests of the sorting kernels by the 0-1 principle.
//!
//! Code that only takes minima and maxima treats all values above a level alike, and all below it.
//! So if it puts every input of zeros and ones in order, it does so with any values. A merge has
//! few such inputs: a sorted run of zeros and ones is known by its number of zeros.

mod blocks;
mod networks;
mod runs;

use std::ops::Range;

/// How many of the ranks `kept` hold a one, in a sorted column with this many `zeros`.
fn ones_among(kept: &Range<usize>, zeros: usize) -> usize {
    kept.end - zeros.clamp(kept.start, kept.end)
}
