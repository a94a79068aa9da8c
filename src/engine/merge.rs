//! Batcher's odd-even merge of sorted runs of vectors, for runs that do not fit the registers.
//!
//! To merge two runs, Batcher merges their even places, merges their odd places, and interleaves
//! the results with one more layer of comparators. Here that recursion is a loop. Every s-th value
//! is merged in registers, with s so large that they fit. Each round of interleaving then halves or
//! quarters s, reading one buffer and writing the other.

use pulp::Simd;

use super::network::{Order, Unrolled, Wires};
use crate::floats::{Real, Vectors, vectorised};

vectorised! {
    /// Merges the sorted blocks of `columns` into sorted runs of length `goal`. A block has 20, 26
    /// or 32 vectors, and a run a power of two of blocks. `spare` has room for a run.
    pub(super) fn merge_blocks<'a, T>(
        v, block: usize, goal: usize, columns: &'a mut [T], spare: &'a mut [T],
    ) -> () {
        let (vectors, spare) = (v.view_mut(columns), v.view_mut(spare));
        // Depth first, so that most merges stay in the first-level cache.
        for end in (2 * block..=vectors.len()).step_by(2 * block) {
            let mut length = 2 * block;
            while length <= goal && end.is_multiple_of(length) {
                merge_halves(v, block, &mut vectors[end - length..end], &mut spare[..length]);
                length *= 2;
            }
        }
    }
}

#[inline(always)]
fn merge_halves<'a, T: Real, S: Simd>(
    v: Vectors<T, S>,
    block: usize,
    mut from: &'a mut [T::Vector<S>],
    mut to: &'a mut [T::Vector<S>],
) {
    let mut stride = from.len() / block;
    for (first, target) in to.chunks_exact_mut(block).enumerate() {
        let wires = &mut Strided { source: &from[first..], stride, target };
        match block {
            20 => Unrolled::<20, true>::run(v, wires),
            26 => Unrolled::<26, true>::run(v, wires),
            _ => Unrolled::<32, true>::run(v, wires),
        }
    }
    let mut is_in_place = false;
    while stride > 1 {
        (from, to, is_in_place) = (to, from, !is_in_place);
        let length = from.len() / stride;
        let ways = stride.min(4);
        stride /= ways;
        for (first, target) in to.chunks_exact_mut(ways * length).enumerate() {
            let run = |way: usize| &from[(first + way * stride) * length..][..length];
            if ways == 2 {
                interleave(v, run(0), run(1), target);
            } else {
                interleave_twice(v, [run(0), run(2), run(1), run(3)], target);
            }
        }
    }
    if !is_in_place {
        from.copy_from_slice(to);
    }
}

struct Strided<'a, V> {
    source: &'a [V],
    stride: usize,
    target: &'a mut [V],
}

impl<V: Copy> Wires<V> for Strided<'_, V> {
    #[inline(always)]
    fn load(&mut self, wire: usize) -> V {
        self.source[wire * self.stride]
    }

    #[inline(always)]
    fn store(&mut self, rank: usize, value: V) {
        self.target[rank] = value;
    }
}

/// Completes a merge whose `even` and `odd` positions have been merged.
#[inline(always)]
fn interleave<T: Real, S: Simd>(
    v: Vectors<T, S>,
    even: &[T::Vector<S>],
    odd: &[T::Vector<S>],
    target: &mut [T::Vector<S>],
) {
    let (pairs, last) = target[1..].as_chunks_mut();
    for ((pair, &a), &b) in pairs.iter_mut().zip(odd).zip(&even[1..]) {
        *pair = v.ordered(a, b);
    }
    last[0] = odd[odd.len() - 1];
    target[0] = even[0];
}

/// Interleaves `a` with `b`, `c` with `d`, and the two results, without storing those.
#[inline(always)]
fn interleave_twice<T: Real, S: Simd>(
    v: Vectors<T, S>,
    [a, b, c, d]: [&[T::Vector<S>]; 4],
    target: &mut [T::Vector<S>],
) {
    let (groups, rest) = target[1..].as_chunks_mut::<4>();
    let (last, mut carried) = (groups.len(), c[0]);
    let inputs = b.iter().zip(&a[1..]).zip(d.iter().zip(&c[1..]));
    for (group, ((&b, &a), (&d, &c))) in groups.iter_mut().zip(inputs) {
        let (even, odd) = (v.ordered(b, a), v.ordered(d, c));
        [group[0], group[1]] = v.ordered(carried, even[0]);
        [group[2], group[3]] = v.ordered(odd[0], even[1]);
        carried = odd[1];
    }
    [rest[0], rest[1]] = v.ordered(carried, b[last]);
    rest[2] = d[last];
    target[0] = a[0];
}
