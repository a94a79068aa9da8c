//! Fetching values from memory while a kernel computes on others.
//!
//! Memory and arithmetic each take about as long as a whole pass should, so they have to overlap.
//! The processor fetches ahead only while a kernel reads new values, and most kernels read a tile
//! in a burst and then work on it. So in every turn of its innermost loop, a kernel asks for a line
//! that it will need later: the same line of the next tile.
//!
//! A tile of many rows would push those lines out of the cache before they are used. There a kernel
//! asks for the same line of a later row.

use std::ops::Range;

use crate::floats::{LINE, prefetch};

/// Where the rows of a tile, and of the next one, lie in the caller's memory. These are only hints,
/// and need not be valid addresses.
#[derive(Clone, Copy, Default)]
pub(super) struct Upcoming<'a> {
    starts: &'a [usize],
    /// The size of a row of the tile.
    bytes: usize,
    /// How many rows ahead to fetch. With zero, it is the same row of the next tile.
    lead: usize,
    /// Whether a kernel is the first to read the tile, and there are many rows.
    may_lead: bool,
}

/// `N` rows that a loop fetches, a step in each of its turns.
#[derive(Clone, Copy)]
pub(super) struct Fetch<const N: usize> {
    starts: [usize; N],
    step: usize,
}

impl<'a> Upcoming<'a> {
    /// The most rows for which a whole tile is fetched ahead.
    const MOST_ROWS: usize = 64;

    pub(super) fn next_tile(starts: &'a [usize], bytes: usize) -> Self {
        Self { starts, bytes, lead: 0, may_lead: starts.len() > Self::MOST_ROWS }
    }

    /// For a tile that has been copied, so that only the next one is left to fetch.
    pub(super) fn already_read(self) -> Self {
        Self { may_lead: false, ..self }
    }

    /// For a kernel that is the first to read the rows, and takes them in order, `rows` at a time.
    #[inline(always)]
    pub(super) fn in_groups_of(self, rows: usize) -> Self {
        Self { lead: if self.may_lead { rows } else { 0 }, ..self }
    }

    /// What to fetch in a loop of so many `turns` over these `rows`.
    #[inline(always)]
    pub(super) fn rows<const N: usize>(self, mut rows: [usize; N], turns: usize) -> Fetch<N> {
        let n = self.starts.len();
        if n == 0 {
            return Fetch::NOTHING;
        }
        let lead = if self.lead == 0 { n } else { self.lead };
        for row in &mut rows {
            *row = match (*row + lead).checked_sub(n) {
                None => self.starts[*row + lead],
                Some(next) => self.starts[next.min(n - 1)] + self.bytes,
            };
        }
        Fetch { starts: rows, step: (self.bytes as u32 / turns as u32) as usize }
    }

    /// The same for a kernel that is [`in_groups_of`](Self::in_groups_of) `N`, at the row `first`.
    #[inline(always)]
    pub(super) fn group<const N: usize>(self, first: usize, turns: usize) -> Fetch<N> {
        self.in_groups_of(N.max(4)).rows(std::array::from_fn(|k| first + k), turns)
    }
}

impl Fetch<1> {
    /// One of the `vectors` in each turn.
    #[inline(always)]
    pub(super) fn of<V>(vectors: &[V]) -> Self {
        Self { starts: [vectors.as_ptr().addr()], step: size_of::<V>() }
    }
}

impl<const N: usize> Fetch<N> {
    pub(super) const NOTHING: Self = Self { starts: [0; N], step: 0 };

    /// Asks for all lines of these `turns`.
    #[inline(always)]
    pub(super) fn in_turns(&self, turns: Range<usize>) {
        let mut offset = turns.start * self.step;
        while offset < turns.end * self.step {
            self.starts.iter().for_each(|start| prefetch(start + offset));
            offset += LINE;
        }
    }

    /// Asks for the line that this turn has reached, unless an earlier turn has.
    #[inline(always)]
    pub(super) fn all(&self, turn: usize) {
        let offset = turn * self.step;
        if offset % LINE < self.step {
            for start in &self.starts {
                prefetch(start + offset);
            }
        }
    }
}
