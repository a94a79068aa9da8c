//! Squared distances between rows, by subtracting each pair.

use std::ops::Range;

use pulp::Simd;

use super::distance::{accept_or_rescale, block, rows_from};
use super::tile::Tile;
use super::upcoming::Fetch;
use crate::floats::{Magnitude, Real, Vectors, vectorised};
use crate::parallel;
use crate::passes::{NonFinite, entries_before};

/// The rows that one thread takes of a tall tile; a multiple of every register block's height.
const BAND: usize = 96;

vectorised! {
    /// Adds the distance of each listed pair to its total. Pairs with one first row are adjacent.
    pub(super) fn add_listed<'a, T>(
        v, tile: Tile<'a, T>, pairs: &'a [(usize, usize)], totals: &'a mut [Magnitude],
    ) -> Result<(), NonFinite> {
        const ROWS: usize = 4;
        let mut totals = totals.iter_mut();
        for pairs in pairs.chunk_by(|a, b| a.0 == b.0).flat_map(|pairs| pairs.chunks(ROWS)) {
            let row = tile.row(pairs[0].0);
            let mut others = [row; ROWS];
            others.iter_mut().zip(pairs).for_each(|(other, pair)| *other = tile.row(pair.1));
            let [sums] = block::<T, S, 1, ROWS, ROWS, 0>(v, [row], others, Fetch::NOTHING);
            for (k, total) in totals.by_ref().take(pairs.len()).enumerate() {
                *total += accept_or_rescale(tile.arch, sums[k], row, others[k])?;
            }
        }
        Ok(())
    }
}

/// Adds the distance of every pair to its entry of the `triangle`.
pub(super) fn add_pairs<T: Real>(
    tile: Tile<T>,
    mut triangle: &mut [Magnitude],
) -> Result<(), NonFinite> {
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
        let skipped = entries_before(rows.start);
        let mut band = Band { tile, skipped, entries, done: 0, unfetched: rows.start };
        if S::REGISTER_COUNT >= 32 { band.add::<S, 4>(v, rows) } else { band.add::<S, 3>(v, rows) }
    }
}

struct Band<'a, T> {
    tile: Tile<'a, T>,
    /// How many entries of the whole table come before `entries`.
    skipped: usize,
    entries: &'a mut [Magnitude],
    /// How many pairs have been measured.
    done: usize,
    /// The row of the next tile that the next block fetches.
    unfetched: usize,
}

impl<T: Real> Band<'_, T> {
    /// Covers the band with blocks of `B` × `B` pairs.
    #[inline(always)]
    fn add<S: Simd, const B: usize>(
        &mut self,
        v: Vectors<T, S>,
        rows: Range<usize>,
    ) -> Result<(), NonFinite> {
        // Row 0 has no earlier row. So if rows would be left over, the blocks may as well start at 1.
        let skew = usize::from(rows.start == 0 && !rows.len().is_multiple_of(B));
        let whole = rows.end - (rows.len() - skew) % B;
        for i in (rows.start + skew..whole).step_by(B) {
            for j in (0..i - skew).step_by(B) {
                self.add_block::<S, B, B, B>(v, i, j)?;
            }
            match skew {
                0 => self.add_block::<S, B, B, 0>(v, i, i)?,
                _ => self.add_block::<S, B, B, 1>(v, i, i - 1)?,
            }
        }
        for i in whole..rows.end {
            for j in (0..i).step_by(6) {
                self.add_block::<S, 1, 6, 6>(v, i, j)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_block<S: Simd, const L: usize, const R: usize, const REACH: usize>(
        &mut self,
        v: Vectors<T, S>,
        first_left: usize,
        first_right: usize,
    ) -> Result<(), NonFinite> {
        let (left, right) = (rows_from(&self.tile, first_left), rows_from(&self.tile, first_right));
        // The next tile is fetched in step with the pairs, by one or two rows in each block.
        let (n, count) = (self.tile.n, v.view(left[0]).len());
        self.done += (0..L).map(|i| R.min(i + REACH)).sum::<usize>();
        let is_behind = self.done * n > (self.unfetched + 1) * self.entries.len() + n * L * R / 2;
        let last = self.unfetched + usize::from(is_behind);
        let fetch = self.tile.upcoming.rows([self.unfetched, last], count);
        self.unfetched = last + 1;
        let sums = block::<T, S, L, R, REACH, 2>(v, left, right, fetch);
        for i in 0..L {
            let start = entries_before(first_left + i) - self.skipped + first_right;
            let entries = &mut self.entries[start..][..R.min(first_left + i - first_right)];
            for (j, entry) in entries.iter_mut().enumerate() {
                *entry += accept_or_rescale(self.tile.arch, sums[i][j], left[i], right[j])?;
            }
        }
        Ok(())
    }
}
