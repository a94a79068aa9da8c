//! Fetching values from memory while a kernel computes on others.
//!
//! Memory and arithmetic each take about as long as a whole pass should, so they have to overlap.
//! The processor fetches ahead only while a kernel reads new values, and most kernels read a tile
//! in a burst and then work on it. So in every turn of its innermost loop, a kernel asks for a line
//! that it will need later: the same line of the next tile.
//!
//! A tile of many rows would push those lines out of the cache before they are used. There a kernel
//! asks for the same line of a later row. A kernel that goes through the columns in strips asks for
//! the lines of a later strip.

use crate::floats::{LINE, prefetch};

/// Where the rows of a tile, and of the next one, lie in the caller's memory. These are only hints,
/// and need not be valid addresses.
#[derive(Clone, Copy, Default)]
pub(super) struct Upcoming<'a> {
    starts: &'a [usize],
    /// The size of a row of the tile.
    bytes: usize,
    /// How many rows ahead to fetch. With the number of rows, it is the same row of the next tile.
    lead: usize,
    /// How many bytes further on to fetch, if the row is one of this tile.
    skip: usize,
    /// Whether the tile is a copy, so that its own rows have been read already.
    is_read: bool,
}

/// `N` rows that a loop fetches, a step in each of its turns.
#[derive(Clone, Copy)]
pub(super) struct Fetch<const N: usize> {
    starts: [usize; N],
    step: usize,
    is_near: bool,
}

impl<'a> Upcoming<'a> {
    /// The most rows for which a whole tile is fetched ahead.
    const MOST_ROWS: usize = 64;

    pub(super) fn next_tile(starts: &'a [usize], bytes: usize) -> Self {
        Self { starts, bytes, lead: starts.len(), skip: 0, is_read: false }
    }

    /// The number of rows to fetch.
    pub(super) fn n(&self) -> usize {
        self.starts.len()
    }

    fn is_tall(&self) -> bool {
        self.n() > Self::MOST_ROWS
    }

    /// For a tile that has been copied, so that only the next one is left to fetch.
    pub(super) fn already_read(self) -> Self {
        Self { is_read: true, ..self }
    }

    /// For a kernel that is the first to read the rows, and takes them in order, `rows` at a time.
    #[inline(always)]
    pub(super) fn in_groups_of(self, rows: usize) -> Self {
        Self { lead: if self.is_tall() && !self.is_read { rows } else { self.lead }, ..self }
    }

    /// What to fetch in a loop of so many `turns` over these `rows`.
    #[inline(always)]
    pub(super) fn rows<const N: usize>(self, mut rows: [usize; N], turns: usize) -> Fetch<N> {
        if self.starts.is_empty() {
            return Fetch::NOTHING;
        }
        rows.iter_mut().for_each(|row| *row = self.start_for(*row));
        Fetch { starts: rows, step: (self.bytes as u32 / turns as u32) as usize, is_near: false }
    }

    /// For a kernel that reads a few lines of each row at a time. With few rows it is better served
    /// by the next lines of the same rows, which are still in the nearest cache when it gets there.
    #[inline(always)]
    pub(super) fn line_by_line(self) -> Self {
        if self.is_tall() || self.is_read { self } else { Self { lead: 0, skip: 8 * LINE, ..self } }
    }

    /// As [`rows`](Self::rows), for a kernel that does nothing but read and add.
    #[inline(always)]
    pub(super) fn rows_or_next_lines<const N: usize>(
        self,
        rows: [usize; N],
        turns: usize,
    ) -> Fetch<N> {
        let own = self.line_by_line();
        Fetch { is_near: own.skip > 0, ..own.rows(rows, turns) }
    }

    /// Where the row begins that is fetched during the work on `row`.
    #[inline(always)]
    fn start_for(&self, row: usize) -> usize {
        let (n, later) = (self.starts.len(), row + self.lead);
        match later.checked_sub(n) {
            None => self.starts[later] + self.skip,
            // Large arrays tend to start at the same place in a page. Their lines then compete for
            // the same parts of the cache, unless each row is fetched a little further ahead.
            Some(next) => self.starts[next.min(n - 1)] + self.bytes + next % 32 * LINE,
        }
    }

    /// What a kernel that takes the rows `N` at a time fetches from the row `first` on.
    #[inline(always)]
    pub(super) fn group<const N: usize>(self, first: usize, turns: usize) -> Fetch<N> {
        self.in_groups_of(N.max(4)).rows(std::array::from_fn(|k| first + k), turns)
    }
}

impl Fetch<1> {
    /// One of the `vectors` in each turn.
    #[inline(always)]
    pub(super) fn of<V>(vectors: &[V]) -> Self {
        Self { starts: [vectors.as_ptr().addr()], step: size_of::<V>(), is_near: false }
    }
}

impl<const N: usize> Fetch<N> {
    pub(super) const NOTHING: Self = Self { starts: [0; N], step: 0, is_near: false };

    /// Asks for so many `bytes` of one of the rows, from where this turn has reached.
    #[inline(always)]
    pub(super) fn one(&self, row: usize, turn: usize, bytes: usize) {
        if self.step > 0 {
            let start = self.starts[row] + turn * self.step;
            (0..bytes.div_ceil(LINE)).for_each(|line| prefetch(start + line * LINE, self.is_near));
        }
    }

    /// Asks for the line that this turn has reached, unless an earlier turn has.
    #[inline(always)]
    pub(super) fn all(&self, turn: usize) {
        let offset = turn * self.step;
        if offset % LINE < self.step {
            for start in &self.starts {
                prefetch(start + offset, self.is_near);
            }
        }
    }
}
