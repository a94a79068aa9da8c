//! Batcher's odd-even merge sort (Knuth, The Art of Computer Programming, 5.3.4), unrolled for up to
//! 32 values in vector registers.
//!
//! A sorting network is a fixed list of comparators. Each takes two places, called wires, and puts
//! the lesser value in the first. The list does not depend on the values, so every lane of a vector
//! can follow it at once. The comparators run depth first, so that few values are live at a time.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use crate::floats::{Real, Vectors};

/// The most values that are sorted or merged in registers.
pub(super) const MAX_BLOCK: usize = 32;

/// Room for the 191 comparators of the largest block.
const SLOTS: usize = 192;

/// Wires in ascending order of their values.
#[derive(Clone, Copy)]
struct Run {
    wires: [usize; MAX_BLOCK],
    length: usize,
}

impl Run {
    const EMPTY: Self = Self { wires: [0; MAX_BLOCK], length: 0 };

    const fn consecutive(mut first: usize, end: usize) -> Self {
        let mut run = Self::EMPTY;
        while first < end {
            run.push(first);
            first += 1;
        }
        run
    }

    const fn push(&mut self, wire: usize) {
        self.wires[self.length] = wire;
        self.length += 1;
    }

    /// These wires, then every `step`-th of `other` from position `next` on.
    const fn extended(mut self, other: &Self, mut next: usize, step: usize) -> Self {
        while next < other.length {
            self.push(other.wires[next]);
            next += step;
        }
        self
    }
}

/// A network that is built at compile time.
struct Network {
    comparators: [(usize, usize); SLOTS],
    count: usize,
    order: Run,
    /// The first comparator that each wire meets.
    first_uses: [usize; MAX_BLOCK],
    /// Where the last merge's own comparators begin. They give the ranks 1 and 2, 3 and 4, and so on.
    last_layer: usize,
}

/// A network as data, for the proofs that it sorts. Not part of the public interface.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkListing {
    /// Whether it takes each half of its wires to be sorted already.
    pub is_merge: bool,
    /// Each puts the lesser value on its first wire.
    pub comparators: Vec<(usize, usize)>,
    /// The wire that ends up with each rank.
    pub order: Vec<usize>,
}

/// Where a network's values come from and go to. All are loaded before the first is stored.
pub(super) trait Wires<V> {
    fn load(&mut self, wire: usize) -> V;
    fn store(&mut self, rank: usize, value: V);
}

/// How a network compares its vectors.
pub(super) trait Order: Copy {
    type Vector: Pod;
    const HAS_LANES: bool;

    /// In each lane, the lesser and the greater value.
    fn ordered(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
}

impl<T: Real, S: Simd> Order for Vectors<T, S> {
    type Vector = T::Vector<S>;
    const HAS_LANES: bool = size_of::<T::Vector<S>>() > size_of::<T>();

    #[inline(always)]
    fn ordered(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        [self.min(a, b), self.max(a, b)]
    }
}

impl Network {
    /// For `n` values. If `is_merge`, each half of them is sorted already.
    const fn new(n: usize, is_merge: bool) -> Self {
        let mut network = Self {
            comparators: [(0, 0); SLOTS],
            count: 0,
            order: Run::EMPTY,
            first_uses: [SLOTS; MAX_BLOCK],
            last_layer: 0,
        };
        network.order = if is_merge {
            network.merge(Run::consecutive(0, n / 2), Run::consecutive(n / 2, n))
        } else {
            network.sort(0, n)
        };
        network
    }

    const fn sort(&mut self, first: usize, end: usize) -> Run {
        if end - first == 1 {
            return Run::consecutive(first, end);
        }
        let middle = first + (end - first) / 2;
        let (left, right) = (self.sort(first, middle), self.sort(middle, end));
        self.merge(left, right)
    }

    const fn merge(&mut self, left: Run, right: Run) -> Run {
        let mut order = Run::EMPTY;
        if left.length == 1 && right.length == 1 {
            self.compare(left.wires[0], right.wires[0], &mut order);
            return order;
        } else if left.length == 0 || right.length == 0 {
            return left.extended(&right, 0, 1);
        }
        let even = self.merge(order.extended(&left, 0, 2), order.extended(&right, 0, 2));
        let odd = self.merge(order.extended(&left, 1, 2), order.extended(&right, 1, 2));
        order.push(even.wires[0]);
        self.last_layer = self.count;
        let mut k = 0;
        while k < odd.length && k + 1 < even.length {
            self.compare(odd.wires[k], even.wires[k + 1], &mut order);
            k += 1;
        }
        order.extended(&odd, k, 1).extended(&even, k + 1, 1)
    }

    const fn compare(&mut self, low: usize, high: usize, order: &mut Run) {
        self.comparators[self.count] = (low, high);
        self.touch(low, order);
        self.touch(high, order);
        self.count += 1;
    }

    const fn touch(&mut self, wire: usize, order: &mut Run) {
        if self.first_uses[wire] == SLOTS {
            self.first_uses[wire] = self.count;
        }
        order.push(wire);
    }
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

/// The network for `N` values. If `IS_MERGE`, it takes each half of them as sorted.
pub(super) struct Unrolled<const N: usize, const IS_MERGE: bool>;

impl<const N: usize, const IS_MERGE: bool> Unrolled<N, IS_MERGE> {
    const NETWORK: Network = Network::new(N, IS_MERGE);

    /// Loads each value as late as it can and stores it as early, to spare the registers.
    #[inline(always)]
    pub(super) fn run<O: Order>(v: O, wires: &mut impl Wires<O::Vector>) {
        let mut values = [O::Vector::zeroed(); MAX_BLOCK];
        // Without vector registers, unrolling is not worth its build time.
        if const { !O::HAS_LANES } {
            let Network { comparators, count, order, .. } = const { &Self::NETWORK };
            (0..N).for_each(|wire| values[wire] = wires.load(wire));
            for &(low, high) in &comparators[..*count] {
                [values[low], values[high]] = v.ordered(values[low], values[high]);
            }
            (0..N).for_each(|rank| wires.store(rank, values[order.wires[rank]]));
        } else {
            unroll!(SLOT in 0..Self::NETWORK.count, from [0 32 64 96 128 160] => {
                let (low, high) = const { Self::NETWORK.comparators[SLOT] };
                let a = if const { Self::is_new(SLOT).0 } { wires.load(low) } else { values[low] };
                let b = if const { Self::is_new(SLOT).1 } { wires.load(high) } else { values[high] };
                let [lesser, greater] = v.ordered(a, b);
                if const { SLOT < Self::NETWORK.last_layer } {
                    (values[low], values[high]) = (lesser, greater);
                } else {
                    let rank = const { 2 * SLOT.saturating_sub(Self::NETWORK.last_layer) + 1 };
                    wires.store(rank, lesser);
                    wires.store(rank + 1, greater);
                }
            });
            wires.store(0, values[const { Self::NETWORK.order.wires[0] }]);
            if const { 2 * (Self::NETWORK.count - Self::NETWORK.last_layer) + 1 < N } {
                wires.store(N - 1, values[const { Self::NETWORK.order.wires[N - 1] }]);
            }
        }
    }

    pub(super) fn listing() -> NetworkListing {
        let Network { comparators, count, order, .. } = const { &Self::NETWORK };
        let (comparators, order) = (comparators[..*count].into(), order.wires[..N].into());
        NetworkListing { is_merge: IS_MERGE, comparators, order }
    }

    /// Whether a comparator is the first on each of its wires.
    const fn is_new(slot: usize) -> (bool, bool) {
        let (low, high) = Self::NETWORK.comparators[slot];
        (Self::NETWORK.first_uses[low] == slot, Self::NETWORK.first_uses[high] == slot)
    }
}
