//! The squared distances between all pairs of rows.

use std::ops::Range;

use pulp::Simd;

use super::distance::{block, rows_from, settle};
use super::scratch::Buffer;
use super::simd::{Vectors, vectorised};
use super::source::{Pass, Source};
use super::tile::Tile;
use super::{Fault, NonFinite, parallel, screen};
use crate::error::Error;
use crate::magnitude::{Magnitude, add_up, argmin};
use crate::real::Real;

/// The table for this many rows takes 2 GiB.
const MAX_ROWS: usize = 16_384;

/// The rows that one thread takes of a tall tile; a multiple of every register block's height.
const BAND: usize = 96;

/// A symmetric table with a zero diagonal.
pub(crate) struct Pairs {
    n: usize,
    /// Row `i` holds its entries for the rows before it.
    triangle: Vec<Magnitude>,
}

fn entries_before(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

impl Pairs {
    /// Measures the rows in their own precision.
    pub(crate) fn of<T: Real>(source: &Source<T>) -> Result<Self, Fault> {
        Self::measure(source, Pass::WIDE, |tile, _, triangle| add_pairs(tile, triangle))
    }

    /// Measures the rows in `f64`.
    pub(crate) fn precise<T: Real>(source: &Source<T>) -> Result<Self, Fault> {
        let pass = Pass { tile_bytes: Pass::WIDE.tile_bytes / 4, ..Pass::WIDE };
        Self::measure(source, pass, |tile, buffer, triangle| {
            let (wide, _) = tile.widen(buffer, 0);
            add_pairs(Tile::packed(tile.arch, wide, tile.width, None), triangle)
        })
    }

    fn measure<T: Real>(
        source: &Source<T>,
        pass: Pass,
        add: impl Fn(Tile<T>, &mut Buffer, &mut [Magnitude]) -> Result<(), NonFinite> + Sync,
    ) -> Result<Self, Fault> {
        let n = source.n();
        if n > MAX_ROWS {
            return Err(Error::RowCount(format!(
                "this needs the distances between all {n} rows, and the limit for that is {MAX_ROWS}"
            ))
            .into());
        }
        // Each chunk has its own table; together they stay below a sixteenth of the input.
        let affordable = source.d() * size_of::<T>() / (8 * n * size_of::<Magnitude>());
        let pass =
            Pass { cost: n.div_ceil(4), max_chunks: pass.max_chunks.min(affordable), ..pass };
        let empty = || vec![Magnitude::ZERO; entries_before(n)];
        let parts = source.sweep(pass, &mut [], empty, |triangle, tile, _, buffer| {
            // A lone row is in no pair, where a bad value would show.
            if n == 1 && !screen::all_finite(tile.row(0)) {
                return Err(NonFinite);
            }
            add(tile, buffer, triangle)
        })?;
        Ok(Self { n, triangle: add_up(parts) })
    }

    pub(crate) fn n(&self) -> usize {
        self.n
    }

    #[inline]
    pub(crate) fn get(&self, i: usize, j: usize) -> Magnitude {
        if i == j { Magnitude::ZERO } else { self.triangle[entries_before(i.max(j)) + i.min(j)] }
    }

    /// The `count` other rows nearest to row `i`, in no order. Ties go to the lowest index.
    pub(crate) fn nearest(&self, i: usize, count: usize) -> Vec<(Magnitude, usize)> {
        let mut others: Vec<(Magnitude, usize)> = Vec::with_capacity(self.n);
        others.extend((0..self.n).filter(|&j| j != i).map(|j| (self.get(i, j), j)));
        if count < others.len() {
            others.select_nth_unstable(count);
            others.truncate(count);
        }
        others
    }

    /// The sum of row `i`'s `count` least entries, its own apart.
    pub(crate) fn sum_of_nearest(&self, i: usize, count: usize) -> Magnitude {
        let mut nearest: Vec<Magnitude> = self.nearest(i, count).iter().map(|n| n.0).collect();
        // Added in order of size, equal distances give equal sums, so a tie stays a tie.
        nearest.sort_unstable();
        nearest.into_iter().sum()
    }

    /// The first row around which the least ball holds `size` rows, and its squared radius.
    pub(crate) fn tightest_ball(&self, size: usize) -> (usize, Magnitude) {
        let radius = |i| self.nearest(i, size - 1).into_iter().map(|n| n.0).max();
        let radii = self.map_rows(|i| radius(i).unwrap_or(Magnitude::ZERO));
        let centre = argmin(&radii);
        (centre, radii[centre])
    }

    /// Row `i` and its `size` − 1 nearest others, in ascending order.
    pub(crate) fn neighbourhood(&self, i: usize, size: usize) -> Vec<usize> {
        let mut is_member = vec![false; self.n];
        is_member[i] = true;
        self.nearest(i, size - 1).into_iter().for_each(|(_, j)| is_member[j] = true);
        (0..self.n).filter(|&j| is_member[j]).collect()
    }

    /// Applies `job` to every row's index, for work that is about linear in n for each.
    pub(crate) fn map_rows<R: Send>(&self, job: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
        parallel::map_indices(self.n, 32 * self.n * self.n, job)
    }
}

fn add_pairs<T: Real>(tile: Tile<T>, mut triangle: &mut [Magnitude]) -> Result<(), NonFinite> {
    if tile.n <= BAND {
        return add_band(tile.arch, tile, 0..tile.n, triangle);
    }
    let bands = (0..tile.n).step_by(BAND).map(|first| {
        let rows = first..tile.n.min(first + BAND);
        let length = entries_before(rows.end) - entries_before(first);
        (rows, triangle.split_off_mut(..length).unwrap_or_default())
    });
    let work = tile.n * tile.n * tile.width / 4;
    let add = |(rows, entries)| add_band(tile.arch, tile, rows, entries);
    parallel::map(bands.collect(), work, add).into_iter().collect()
}

vectorised! {
    /// Adds the distances from `rows` to the rows before them. `entries` is their part of the table.
    fn add_band<'a, T>(
        v, tile: Tile<'a, T>, rows: Range<usize>, entries: &'a mut [Magnitude],
    ) -> Result<(), NonFinite> {
        let mut band = Band { tile, skipped: entries_before(rows.start), entries };
        if S::REGISTER_COUNT >= 32 { band.add::<S, 4>(v, rows) } else { band.add::<S, 3>(v, rows) }
    }
}

struct Band<'a, T> {
    tile: Tile<'a, T>,
    skipped: usize,
    entries: &'a mut [Magnitude],
}

impl<T: Real> Band<'_, T> {
    /// Covers the band with blocks of `B` × `B` pairs.
    #[inline(always)]
    fn add<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        rows: Range<usize>,
    ) -> Result<(), NonFinite> {
        let whole = rows.end - rows.len() % B;
        for i in (rows.start..whole).step_by(B) {
            for j in (0..i).step_by(B) {
                self.add_block::<S, B, B, false>(v, i, j)?;
            }
            self.add_block::<S, B, B, true>(v, i, i)?;
        }
        for i in whole..rows.end {
            for j in (0..i).step_by(6) {
                self.add_block::<S, 1, 6, false>(v, i, j)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_block<S: Simd, const L: usize, const R: usize, const TRIANGLE: bool>(
        &mut self,
        v: Vectors<T, S>,
        first_left: usize,
        first_right: usize,
    ) -> Result<(), NonFinite> {
        let (left, right) = (rows_from(&self.tile, first_left), rows_from(&self.tile, first_right));
        let sums = block::<T, S, L, R, TRIANGLE>(v, left, right);
        for i in 0..L {
            let start = entries_before(first_left + i) - self.skipped + first_right;
            let entries = &mut self.entries[start..][..R.min(first_left + i - first_right)];
            for (j, entry) in entries.iter_mut().enumerate() {
                *entry += settle(self.tile.arch, sums[i][j], left[i], right[j])?;
            }
        }
        Ok(())
    }
}
