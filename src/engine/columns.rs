//! Sorting the columns of a tile, one in each vector lane.

use std::ops::Range;

use pulp::Simd;

use super::merge::merge_blocks;
use super::network::{MAX_BLOCK, Unrolled, Wires, unroll};
use super::scratch::Buffer;
use super::source::Tiling;
use super::tile::{Tile, line_width};
use crate::floats::{Real, Vectors, headroom, vectorised};
use crate::passes::{Fault, NonFinite};

/// Evaluates `$body` with the constant `$n` set to `$size`, which must be that of a network.
macro_rules! with_size {
    ($size:expr, $n:ident => $body:expr) => {
        with_size!($size, $n => $body, among 3 5 7 9 10 13 16 20 25 32)
    };
    ($size:expr, $n:ident => $body:expr, among $($known:literal)*) => {
        match $size {
            $($known => {
                const $n: usize = $known;
                $body
            })*
            size => unreachable!("no network for {size} rows"),
        }
    };
}
pub(super) use with_size;

/// How n rows are cut into a power of two of blocks, which are sorted in registers and then merged.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    blocks: usize,
    /// The size of the network that sorts a block.
    pub(super) size: usize,
    /// The vectors that a block takes up: an even number, which can be halved for merging.
    pub(super) block: usize,
}

impl Columns {
    pub(super) fn new(n: usize) -> Self {
        let blocks = n.div_ceil(MAX_BLOCK).next_power_of_two();
        // Each size costs build time. These are close enough that padding costs little.
        let fits = [3, 5, 7, 9, 10, 13, 16, 20, 25].into_iter().find(|size| size * blocks >= n);
        let size = fits.unwrap_or(MAX_BLOCK);
        Self { blocks, size, block: if blocks == 1 { size } else { size.next_multiple_of(2) } }
    }

    /// The vectors of a column: its values, and padding that sorts last.
    pub(super) fn length(self) -> usize {
        self.blocks * self.block
    }

    pub(super) fn is_one_block(self) -> bool {
        self.blocks == 1
    }

    pub(super) fn tiling(self) -> Tiling {
        if self.is_one_block() { Tiling::NARROW } else { Tiling { cost: 8, ..Tiling::WIDE } }
    }

    /// Copies the tile into `buffer`, one column of vectors after another, and sorts each block.
    /// Blocks are then merged until the sorted runs are `goal` long.
    pub(super) fn sort<'b, T: Real>(
        self,
        tile: Tile<T>,
        goal: usize,
        buffer: &'b mut Buffer,
    ) -> Result<&'b mut [T], Fault> {
        let size = self.length() * tile.width;
        let values = buffer.take(size + tile.width)?;
        let (columns, padding) = values.split_at_mut(size);
        padding.fill(T::max_value());
        for index in 0..self.blocks {
            self.sort_block(tile, index, padding, columns, None)?;
        }
        if goal > self.block {
            merge_blocks(tile.arch, self.block, goal, columns);
        }
        Ok(columns)
    }

    /// Writes the mean of the ranks `kept` of each column to `out`. The rows must be one block.
    /// Each column is averaged as soon as it is sorted, so that the sorted tile is never stored.
    pub(super) fn sort_and_average<T: Real>(
        self,
        tile: Tile<T>,
        kept: Range<usize>,
        out: &mut [T],
        buffer: &mut Buffer,
    ) -> Result<(), Fault> {
        let [buffer, for_rows] = buffer.split();
        let tile = tile.spread_over_cache(for_rows)?;
        let (size, missing) = (self.size * line_width::<T>(), usize::from(tile.n < self.size));
        let (column, padding) = buffer.take(size + tile.width)?.split_at_mut(size);
        padding[..missing * tile.width].fill(T::max_value());
        Ok(self.sort_block(tile, 0, padding, column, Some((kept, out)))?)
    }

    fn sort_block<T: Real>(
        self,
        tile: Tile<T>,
        index: usize,
        padding: &[T],
        columns: &mut [T],
        averaged: Option<(Range<usize>, &mut [T])>,
    ) -> Result<(), NonFinite> {
        let rows = tile.n.min(index * self.size)..tile.n.min((index + 1) * self.size);
        let wires = index * self.block..(index + 1) * self.block;
        with_size!(self.size, N => {
            sort_block::<T, N>(tile.arch, tile, rows, wires, padding, columns, averaged)
        })
    }
}

vectorised! {
    /// Sorts the rows in `block`, filled up to N with `padding`, into the places `wires` of each
    /// column. If some ranks are to be `averaged`, `columns` is one column that serves for all.
    fn sort_block<'a, T, const N>(
        v,
        tile: Tile<'a, T>,
        block: Range<usize>,
        wires: Range<usize>,
        padding: &'a [T],
        columns: &'a mut [T],
        averaged: Option<(Range<usize>, &'a mut [T])>,
    ) -> Result<(), NonFinite> {
        let count = v.view(tile.row(0)).len();
        let fetch = tile.upcoming.group::<N>(block.start, count);
        let mut given = [v.view(padding); N];
        for (row, i) in given.iter_mut().zip(block) {
            *row = v.view(tile.row(i));
        }
        // With constant indices alone, the compiler sees that these all have one length.
        let mut rows = [v.view(padding); MAX_BLOCK];
        unroll!(I in 0..N, from [0] => { rows[I] = &given[I][..count] });
        let (columns, mut nan_check) = (v.view_mut(columns), [v.zero(); 2]);
        let length = if averaged.is_some() { 0 } else { columns.len() / count };
        let (kept, out) = averaged.unwrap_or((0..1, &mut []));
        let (average, out) = (Average::of(v, kept.len()), v.view_mut(out));
        for c in 0..count {
            fetch.all(c);
            let column = &mut columns[c * length..][wires.clone()];
            column[column.len() - 1] = v.splat(T::max_value());
            let column = &mut column[..N];
            let mut ends = Block { v, rows: &rows, c, column, nan_check: &mut nan_check };
            Unrolled::<N, false>::run(v, &mut ends);
            // Otherwise the compiler puts off these sums, and keeps every value in memory until then.
            std::hint::black_box(&mut nan_check);
            if let Some(out) = out.get_mut(c) {
                *out = average.of_sorted(&column[kept.clone()], 1);
            }
        }
        if v.total(v.add(nan_check[0], nan_check[1])).is_nan() { Err(NonFinite) } else { Ok(()) }
    }
}

/// Takes the mean of a fixed number of values.
pub(super) struct Average<T: Real, S: Simd> {
    v: Vectors<T, S>,
    scale: T::Vector<S>,
    divisor: T::Vector<S>,
}

impl<T: Real, S: Simd> Average<T, S> {
    #[inline(always)]
    pub(super) fn of(v: Vectors<T, S>, count: usize) -> Self {
        let scale = headroom(count);
        Self {
            v,
            scale: v.splat(T::narrow(scale)),
            divisor: v.splat(T::narrow(count as f64 * scale)),
        }
    }

    /// Of the first of `values`, the last, and those between them at this `stride`.
    #[inline(always)]
    pub(super) fn of_sorted(&self, values: &[T::Vector<S>], stride: usize) -> T::Vector<S> {
        let (v, mut sum, mut place) = (self.v, self.v.zero(), 0);
        while place < values.len() {
            sum = v.mul_add(values[place], self.scale, sum);
            place += stride;
        }
        // The clamp undoes rounding past the ends, so equal values give exactly that value. Networks
        // differ in where they leave −0, and adding zero turns it into +0.
        let mean = v.min(v.max(v.div(sum, self.divisor), values[0]), values[values.len() - 1]);
        v.add(mean, v.zero())
    }
}

/// The ends of a network that reads vector `c` of some rows, and writes a column.
struct Block<'a, T: Real, S: Simd> {
    v: Vectors<T, S>,
    rows: &'a [&'a [T::Vector<S>]; MAX_BLOCK],
    c: usize,
    column: &'a mut [T::Vector<S>],
    /// Sums of zero times each value, which are NaN unless all are finite.
    nan_check: &'a mut [T::Vector<S>; 2],
}

impl<T: Real, S: Simd> Wires<T::Vector<S>> for Block<'_, T, S> {
    #[inline(always)]
    fn load(&mut self, wire: usize) -> T::Vector<S> {
        let value = &self.rows[wire][self.c];
        let sum = &mut self.nan_check[wire % 2];
        *sum = self.v.mul_add(*value, self.v.zero(), *sum);
        *value
    }

    #[inline(always)]
    fn store(&mut self, rank: usize, value: T::Vector<S>) {
        self.column[rank] = value;
    }
}
