//! The lists of comparators sort, and the unrolled code follows them.

use std::cell::RefCell;

use crate::engine::columns::{Columns, with_size};
use crate::engine::network::{NetworkListing, Order, Unrolled, Wires};
use crate::engine::sorting_networks;

#[test]
fn every_network_sorts_and_needs_each_of_its_comparators() {
    for network in sorting_networks() {
        let mut wires = network.order.clone();
        wires.sort_unstable();
        assert!(wires.into_iter().eq(0..network.order.len()), "{network:?}");
        assert!(network.sorts_zeros_and_ones(), "{network:?}");
        for index in 0..network.comparators.len() {
            let mut shorter = network.clone();
            shorter.comparators.remove(index);
            assert!(!shorter.sorts_zeros_and_ones(), "{shorter:?}");
        }
    }
}

#[test]
fn no_number_of_rows_needs_another_network() {
    let listed = Vec::from_iter(sorting_networks().iter().map(|it| (it.is_merge, it.order.len())));
    for n in 1..=1 << 17 {
        let layout = Columns::new(n);
        assert!(listed.contains(&(false, layout.size)), "n={n}");
        assert!(layout.is_one_block() || listed.contains(&(true, layout.block)), "n={n}");
    }
}

/// In place of a value: its wire, and a serial number from 1 that tells it from older values there.
type Token = [usize; 2];

/// What the unrolled code has done.
struct Trace {
    /// The serial number of the value on each wire, or 0 before it is loaded.
    newest: Vec<usize>,
    comparators: Vec<(usize, usize)>,
    stored: Vec<Option<Token>>,
}

impl Trace {
    fn is_newest(&self, [wire, serial]: Token) -> bool {
        serial > 0 && self.newest[wire] == serial
    }

    fn next_on(&mut self, wire: usize) -> Token {
        self.newest[wire] += 1;
        [wire, self.newest[wire]]
    }
}

#[derive(Clone, Copy)]
struct Tracer<'a, const HAS_LANES: bool>(&'a RefCell<Trace>);

impl<const HAS_LANES: bool> Order for Tracer<'_, HAS_LANES> {
    type Vector = Token;
    const HAS_LANES: bool = HAS_LANES;

    #[inline(never)]
    fn ordered(self, a: Token, b: Token) -> [Token; 2] {
        let mut trace = self.0.borrow_mut();
        assert!(trace.is_newest(a) && trace.is_newest(b), "a stale value is compared");
        trace.comparators.push((a[0], b[0]));
        [trace.next_on(a[0]), trace.next_on(b[0])]
    }
}

impl<const HAS_LANES: bool> Wires<Token> for Tracer<'_, HAS_LANES> {
    #[inline(never)]
    fn load(&mut self, wire: usize) -> Token {
        let mut trace = self.0.borrow_mut();
        assert_eq!(trace.newest[wire], 0, "wire {wire} is loaded twice");
        // A merge stores into the places that it loads from.
        assert!(trace.stored.iter().all(Option::is_none), "wire {wire} is loaded after a store");
        trace.next_on(wire)
    }

    #[inline(never)]
    fn store(&mut self, rank: usize, value: Token) {
        let earlier = self.0.borrow_mut().stored[rank].replace(value);
        assert!(earlier.is_none(), "rank {rank} is stored twice");
    }
}

/// The network that the code of this size really runs.
fn traced<const HAS_LANES: bool>(n: usize, is_merge: bool) -> NetworkListing {
    let empty = Trace { newest: vec![0; n], comparators: Vec::new(), stored: vec![None; n] };
    let trace = RefCell::new(empty);
    let mut tracer = Tracer::<HAS_LANES>(&trace);
    match is_merge {
        true => with_size!(n, N => Unrolled::<N, true>::run(tracer, &mut tracer), among 20 26 32),
        false => with_size!(n, N => Unrolled::<N, false>::run(tracer, &mut tracer)),
    }
    let trace = trace.into_inner();
    let stored = Vec::from_iter(trace.stored.iter().map(|token| token.expect("a rank is missing")));
    assert!(stored.iter().all(|&token| trace.is_newest(token)), "a value is stored too early");
    let order = stored.iter().map(|token| token[0]).collect();
    NetworkListing { is_merge, comparators: trace.comparators, order }
}

#[test]
fn the_code_runs_the_listed_comparators_and_stores_their_results() {
    for network in sorting_networks() {
        assert_eq!(traced::<true>(network.order.len(), network.is_merge), network);
        assert_eq!(traced::<false>(network.order.len(), network.is_merge), network);
    }
}
