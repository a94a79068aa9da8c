//! Sorting networks (Batcher; Knuth, The Art of Computer Programming, 5.2.2 and 5.3.4).
//!
//! Blocks of up to 32 rows are sorted in registers by an unrolled network, padded to its size.
//! A list of comparators, built at run time, then merges the blocks.

use std::ops::Range;

use pulp::Simd;

use super::simd::Vectors;
use crate::real::Real;

/// The most rows that are sorted in registers.
pub(super) const MAX_BLOCK: usize = 32;

/// Room for the 191 comparators of the largest block.
const SLOTS: usize = 192;

/// The merge exchange network for `n` inputs, and its length.
const fn merge_exchange(n: usize) -> ([(usize, usize); SLOTS], usize) {
    let (mut pairs, mut count) = ([(0, 0); SLOTS], 0);
    let top = n.next_power_of_two() / 2;
    let mut bit = top;
    while bit > 0 {
        let (mut limit, mut wanted, mut gap) = (top, 0, bit);
        loop {
            let mut i = 0;
            while i + gap < n {
                if i & bit == wanted {
                    pairs[count] = (i, i + gap);
                    count += 1;
                }
                i += 1;
            }
            if limit == bit {
                break;
            }
            (gap, limit, wanted) = (limit - bit, limit / 2, bit);
        }
        bit /= 2;
    }
    (pairs, count)
}

/// A `for` loop with a constant bound and a constant index, written out: 32 steps from each of the
/// listed starts. The compiler leaves loops this long rolled, and their arrays in memory.
macro_rules! unroll {
    ($index:ident in 0..$bound:expr, from [$($start:literal)*] => $body:block) => {
        $(unroll!($index, $bound, $body, $start +
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);)*
    };
    ($index:ident, $bound:expr, $body:block, $start:literal + $($step:literal)*) => { $({
        const $index: usize = $start + $step;
        if const { $index < $bound } $body
    })* };
}
pub(super) use unroll;

struct Unrolled<const N: usize>;

impl<const N: usize> Unrolled<N> {
    const NETWORK: ([(usize, usize); SLOTS], usize) = merge_exchange(N);
}

/// Sorts each lane of the first `N` values.
#[inline(always)]
pub(super) fn sort<T: Real, S: Simd, const N: usize>(
    v: Vectors<T, S>,
    values: &mut [T::Vector<S>; MAX_BLOCK],
) {
    // Without vector registers, unrolling is not worth its build time.
    if const { size_of::<T::Vector<S>>() == size_of::<T>() } {
        let (pairs, count) = const { &Unrolled::<N>::NETWORK };
        pairs[..*count].iter().for_each(|&(low, high)| compare(v, values, low, high));
    } else {
        unroll!(SLOT in 0..Unrolled::<N>::NETWORK.1, from [0 32 64 96 128 160] => {
            let (low, high) = const { Unrolled::<N>::NETWORK.0[SLOT] };
            compare(v, values, low, high);
        });
    }
}

#[inline(always)]
pub(super) fn compare<T: Real, S: Simd>(
    v: Vectors<T, S>,
    values: &mut [T::Vector<S>],
    low: usize,
    high: usize,
) {
    let (a, b) = (values[low], values[high]);
    values[low] = v.min(a, b);
    values[high] = v.max(a, b);
}

/// What a network has to achieve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Sort,
    /// To separate the middle values from this many least and greatest.
    Trim(usize),
}

/// A network for n values.
pub(super) struct Selection {
    n: usize,
    goal: Goal,
    /// The runs of wires to sort first.
    pub(super) blocks: Vec<Range<usize>>,
    /// Each sends the lesser value to its first wire.
    pub(super) comparators: Vec<(u32, u32)>,
    /// The wires that end up with the middle values: the least first, the greatest last.
    pub(super) kept: Vec<u32>,
}

impl Selection {
    pub(super) fn new(n: usize, goal: Goal) -> Self {
        let mut network = Self { n, goal, blocks: vec![], comparators: vec![], kept: vec![] };
        network.kept = network.sort_wires(0..n);
        if let Goal::Trim(trimmed) = goal {
            network.kept = network.kept[trimmed..n - trimmed].to_vec();
            network.prune();
        }
        network
    }

    pub(super) fn is_for(&self, n: usize, goal: Goal) -> bool {
        (self.n, self.goal) == (n, goal)
    }

    /// Adds what sorts `wires`, and returns them in ascending order of their final values.
    fn sort_wires(&mut self, wires: Range<usize>) -> Vec<u32> {
        if wires.len() <= MAX_BLOCK {
            self.blocks.push(wires.clone());
            return wires.map(|wire| wire as u32).collect();
        }
        let middle = wires.start + wires.len() / 2;
        let (left, right) =
            (self.sort_wires(wires.start..middle), self.sort_wires(middle..wires.end));
        self.merge(&left, &right)
    }

    /// The odd-even merge of two sorted runs of any lengths.
    fn merge(&mut self, left: &[u32], right: &[u32]) -> Vec<u32> {
        if left.is_empty() || right.is_empty() {
            return [left, right].concat();
        }
        if let ([a], [b]) = (left, right) {
            self.comparators.push((*a, *b));
            return vec![*a, *b];
        }
        let alternate =
            |run: &[u32], skip| run.iter().copied().skip(skip).step_by(2).collect::<Vec<u32>>();
        let even = self.merge(&alternate(left, 0), &alternate(right, 0));
        let odd = self.merge(&alternate(left, 1), &alternate(right, 1));
        let paired = odd.len().min(even.len() - 1);
        let mut order = vec![even[0]];
        for (&a, &b) in odd.iter().zip(&even[1..]) {
            self.comparators.push((a, b));
            order.extend([a, b]);
        }
        order.extend(odd[paired..].iter().chain(&even[paired + 1..]));
        order
    }

    /// Removes comparators that only reorder discarded values, or only interior ones.
    fn prune(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum Use {
            Discarded,
            Summed,
            Exact,
        }
        let mut uses = vec![Use::Discarded; self.n];
        for (rank, &wire) in self.kept.iter().enumerate() {
            let is_end = rank == 0 || rank + 1 == self.kept.len();
            uses[wire as usize] = if is_end { Use::Exact } else { Use::Summed };
        }
        self.comparators.reverse();
        self.comparators.retain(|&(low, high)| {
            let (low, high) = (low as usize, high as usize);
            let needed = uses[low] != uses[high] || uses[low] == Use::Exact;
            if needed {
                (uses[low], uses[high]) = (Use::Exact, Use::Exact);
            }
            needed
        });
        self.comparators.reverse();
    }
}
