//! Batcher's odd-even merge of sorted runs of vectors, for runs that do not fit the registers.
//!
//! To merge two runs, Batcher merges their even places, merges their odd places, and interleaves
//! the results with one more layer of comparators. Here that recursion is a loop. Every s-th value
//! is merged in registers, with s so large that they fit. Each round of interleaving then halves or
//! quarters s. All of it is done in place, so that a long run still fits the first-level cache.

use pulp::Simd;

use super::network::{Order, Unrolled, Wires};
use crate::floats::{Real, Vectors, vectorised};

vectorised! {
    /// Merges the sorted blocks of `columns` into sorted runs of length `goal`. A block has 20, 26
    /// or 32 vectors, and a run a power of two of blocks.
    pub(super) fn merge_blocks<'a, T>(v, block: usize, goal: usize, columns: &'a mut [T]) -> () {
        let vectors = v.view_mut(columns);
        // Depth first, so that most merges stay in the first-level cache.
        for end in (2 * block..=vectors.len()).step_by(2 * block) {
            let mut length = 2 * block;
            while length <= goal && end.is_multiple_of(length) {
                merge_halves(v, block, &mut vectors[end - length..end]);
                length *= 2;
            }
        }
    }
}

#[inline(always)]
fn merge_halves<T: Real, S: Simd>(v: Vectors<T, S>, block: usize, run: &mut [T::Vector<S>]) {
    let mut stride = run.len() / block;
    for first in 0..stride {
        let wires = &mut Strided { values: &mut run[first..], stride };
        match block {
            20 => Unrolled::<20, true>::run(v, wires),
            26 => Unrolled::<26, true>::run(v, wires),
            _ => Unrolled::<32, true>::run(v, wires),
        }
    }
    while stride >= 4 {
        stride /= 4;
        for first in 0..stride {
            interleave_twice(v, run, first, stride);
        }
    }
    if stride == 2 {
        for pair in run[1..].as_chunks_mut().0 {
            *pair = v.ordered(pair[0], pair[1]);
        }
    }
}

struct Strided<'a, V> {
    values: &'a mut [V],
    stride: usize,
}

impl<V: Copy> Wires<V> for Strided<'_, V> {
    #[inline(always)]
    fn load(&mut self, wire: usize) -> V {
        self.values[wire * self.stride]
    }

    #[inline(always)]
    fn store(&mut self, rank: usize, value: V) {
        self.values[rank * self.stride] = value;
    }
}

/// Sorts the values at this `stride` from `first` on, of which every fourth are in order already.
/// That takes two layers of comparators, and one sweep does both.
#[inline(always)]
fn interleave_twice<T: Real, S: Simd>(
    v: Vectors<T, S>,
    run: &mut [T::Vector<S>],
    first: usize,
    stride: usize,
) {
    let [a, b, c, d] = [first, first + stride, first + 2 * stride, first + 3 * stride];
    let (head, rest) = run.split_at_mut(2 * stride);
    let (mut carried, mut groups) = (head[b], rest.chunks_exact_mut(4 * stride));
    let mut open = &mut head[b];
    for group in &mut groups {
        let (even, odd) = (v.ordered(group[a], group[c]), v.ordered(group[b], group[d]));
        [*open, group[a]] = v.ordered(carried, even[0]);
        [group[b], group[c]] = v.ordered(odd[0], even[1]);
        (carried, open) = (odd[1], &mut group[d]);
    }
    let last = &mut groups.into_remainder()[a];
    [*open, *last] = v.ordered(carried, *last);
}
