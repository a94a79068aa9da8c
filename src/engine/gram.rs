//! The pass that multiplies all pairs of rows, as seen from a centre.
//!
//! Products take half the arithmetic of subtracting each pair. [`Products`] explains how distances
//! come from them, and when those can be trusted.

use pulp::Simd;

use super::distance::{rows_from, views};
use super::place::Place;
use super::scratch::Buffer;
use super::source::{Source, Tiling};
use super::tile::{Tile, stride};
use super::upcoming::{Fetch, Upcoming};
use crate::error::Error;
use crate::floats::{Real, Vectors, all_finite, vectorised};
use crate::passes::{Accuracy, Fault, Products, trusted_distance};
use crate::{memory, parallel};

/// The bytes of each row in a tile. The few rows that are multiplied at a time then fit the
/// first-level cache.
const ROW_BYTES: usize = 3 << 10;

/// The rows in a band, which stays in the second-level cache while it is multiplied with later
/// rows.
const BAND: usize = 48;

/// The columns from which the central row is chosen.
const SAMPLE: usize = 32;

type Update<'a, T> = dyn Fn(Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + Sync + 'a;

/// For each band of rows, the products of its rows with every row from its first on.
pub(super) struct Gram {
    bands: Vec<Vec<f64>>,
    squares: Vec<f64>,
    accuracy: Accuracy,
}

impl Gram {
    /// Applies `update` to each tile of `point`, and in the same pass multiplies the rows as seen
    /// from the row `centre`, or else from the new point. It multiplies in the type `U`.
    pub(super) fn new<T: Real, U: Real>(
        source: &Source<T>,
        centre: Option<usize>,
        point: Place<T>,
        update: &Update<T>,
    ) -> Result<Self, Fault> {
        let n = source.n;
        let tile_bytes = n * ROW_BYTES * size_of::<T>() / size_of::<U>();
        let tiling = source.with_tables(Tiling { tile_bytes, ..Tiling::WIDE })?;
        let tiling = Tiling { max_chunks: tiling.max_chunks.min(16), ..tiling };
        let empty = || -> Result<Vec<Vec<f64>>, Error> {
            (0..n).step_by(BAND).map(|first| memory::filled(0.0, (n - first) * BAND)).collect()
        };
        let parts = source.fold(tiling, point, &empty, &|bands, tile, point, buffer| {
            // The products take longest, so they fetch the next tile.
            update(tile.before(Upcoming::default()), point, buffer)?;
            add_tile::<T, U>(tile, centre.map_or(point, |row| tile.row(row)), buffer, bands)?;
            // A bad value makes its row's square non-finite. So does overflow, which is no fault.
            let is_bad = |i| !product(bands, i, i).is_finite() && !all_finite(tile.row(i));
            if (0..n).any(is_bad) { Err(Fault::NonFinite) } else { Ok(()) }
        })?;
        let add = |mut total: Vec<Vec<f64>>, part: Vec<Vec<f64>>| {
            for (total, part) in total.iter_mut().zip(part) {
                total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
            }
            total
        };
        let bands = parts.into_iter().reduce(add).unwrap_or_default();
        let squares = (0..n).map(|i| product(&bands, i, i)).collect();
        // A term is rounded with its two differences, within its tile, and with each later tile.
        let (width, least_safe) =
            (source.width(tiling), U::LEAST_SAFE_SUM.widen() * source.d() as f64);
        let later = source.d() / width + tiling.max_chunks + 2;
        let error = (width + 3) as f64 * U::epsilon().widen() + later as f64 * f64::EPSILON;
        Ok(Self { bands, squares, accuracy: Accuracy { error, least_safe } })
    }

    /// The squared distance between row `i` and an earlier row `j`, if it can be trusted.
    #[inline]
    pub(super) fn distance(&self, i: usize, j: usize) -> Option<f64> {
        let squares = self.squares[i] + self.squares[j];
        trusted_distance(
            squares - 2.0 * product(&self.bands, i, j),
            squares,
            self.accuracy.least_safe,
        )
    }

    pub(super) fn products(&self) -> Result<Products, Error> {
        Products::new(self.squares.len(), self.accuracy, |i, j| product(&self.bands, i, j))
    }
}

#[inline]
fn product(bands: &[Vec<f64>], i: usize, j: usize) -> f64 {
    bands[j / BAND][(i - j / BAND * BAND) * BAND + j % BAND]
}

/// A row that is likely to lie among the others: the nearest to the median on a few columns.
pub(super) fn central_row<T: Real>(source: &Source<T>) -> Result<usize, Error> {
    let first = source.d() / 2;
    let values = source.window(first..first + SAMPLE)?;
    let rows = values.as_chunks::<SAMPLE>().0;
    let mut gaps = vec![0.0; rows.len()];
    for j in 0..SAMPLE {
        let mut column: Vec<f64> = rows.iter().map(|row| row[j].widen()).collect();
        let median = *column.select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1;
        gaps.iter_mut().zip(rows).for_each(|(gap, row)| *gap += (row[j].widen() - median).abs());
    }
    Ok((0..rows.len()).min_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0))
}

fn add_tile<T: Real, U: Real>(
    tile: Tile<T>,
    centre: &[T],
    buffer: &mut Buffer,
    bands: &mut [Vec<f64>],
) -> Result<(), Error> {
    let stride = stride::<U>(tile.width);
    let values = buffer.take::<U>(tile.n * stride)?;
    // With many rows a pass has few chunks, so the threads share the bands of each tile too.
    let work = if tile.n > 4 * BAND { tile.n * tile.width } else { 0 };
    let targets = values.chunks_mut(BAND * stride).enumerate().collect();
    parallel::map(targets, work, |(band, values)| {
        if size_of::<U>() == size_of::<T>() {
            subtract_row(tile.arch, tile, centre, band * BAND, bytemuck::cast_slice_mut(values));
        } else {
            subtract_widened(
                tile.arch,
                tile,
                centre,
                band * BAND,
                bytemuck::cast_slice_mut(values),
            );
        }
    });
    let centred = Tile::packed(tile.arch, values, tile.width, None).before(tile.upcoming);
    parallel::map(bands.iter_mut().enumerate().collect(), work, |(band, sums)| {
        add_band(tile.arch, centred, band * BAND, sums);
    });
    Ok(())
}

vectorised! {
    fn subtract_row<'a, T>(
        v, tile: Tile<'a, T>, centre: &'a [T], first: usize, values: &'a mut [T],
    ) -> () {
        let centre = v.view(centre);
        for (i, target) in (first..).zip(values.chunks_exact_mut(stride::<T>(tile.width))) {
            let row = v.view(tile.row(i));
            for ((target, &value), &centre) in v.view_mut(target).iter_mut().zip(row).zip(centre) {
                *target = v.sub(value, centre);
            }
        }
    }
}

vectorised! {
    fn subtract_widened<'a, T>(
        v, tile: Tile<'a, T>, centre: &'a [T], first: usize, values: &'a mut [f64],
    ) -> () {
        for (i, target) in (first..).zip(values.chunks_exact_mut(stride::<f64>(tile.width))) {
            let (v, row) = (v.wide(), tile.row(i));
            for (c, target) in v.view_mut(&mut target[..tile.width]).iter_mut().enumerate() {
                *target = v.sub(v.widened(row, c), v.widened(centre, c));
            }
        }
    }
}

vectorised! {
    fn add_band<'a, T>(
        v, centred: Tile<'a, T>, first: usize, sums: &'a mut [f64],
    ) -> () {
        let mut band = Band { centred, first, sums, blocks: 0 };
        if const { S::REGISTER_COUNT < 32 } {
            band.add::<S, 4, 3>(v)
        } else if centred.n <= BAND - 3 {
            // Square blocks waste less along the diagonal.
            band.add::<S, 5, 5>(v)
        } else {
            band.add::<S, 8, 3>(v)
        }
    }
}

struct Band<'a, T> {
    centred: Tile<'a, T>,
    first: usize,
    sums: &'a mut [f64],
    /// How many blocks are done.
    blocks: usize,
}

impl<T: Real> Band<'_, T> {
    /// Covers the band with blocks of `L` × `R` products.
    #[inline(always)]
    fn add<S: Simd, const L: usize, const R: usize>(&mut self, v: Vectors<T, S>) {
        // The rows that do not fill a block come first, where they have few earlier ones.
        let (n, end) = (self.centred.n, self.centred.n.min(self.first + BAND));
        let mut i = self.first;
        while i < n {
            let next = i + (n - i - 1) % L + 1;
            for j in (self.first..next.min(end)).step_by(R) {
                self.add_block::<S, L, R>(v, i..next, j);
            }
            i = next;
        }
    }

    #[inline(always)]
    fn add_block<S: Simd, const L: usize, const R: usize>(
        &mut self,
        v: Vectors<T, S>,
        rows: std::ops::Range<usize>,
        first_right: usize,
    ) {
        let count = v.view(self.centred.row(0)).len();
        let left = views(v, rows_from::<T, L>(&self.centred, rows.start), count);
        let right = views(v, rows_from::<T, R>(&self.centred, first_right), count);
        // Meanwhile each block fetches a row. Many rows do not fit the cache, and then it is one of
        // the next left ones. Otherwise it is a row of the next tile.
        let fetch = if self.centred.n > 4 * BAND {
            let row = rows.end + ((first_right - self.first) / R).min(L - 1);
            Fetch::of(v.view(self.centred.row(row.min(self.centred.n - 1))))
        } else {
            self.centred.upcoming.rows([self.first + self.blocks.min(BAND - 1)], count)
        };
        self.blocks += 1;

        let mut sums = [[v.zero(); R]; L];
        for c in 0..count {
            fetch.all(c);
            for i in 0..L {
                for j in 0..R {
                    sums[i][j] = v.mul_add(left[i][c], right[j][c], sums[i][j]);
                }
            }
        }
        let mut totals = [[T::zero(); R]; L];
        for i in 0..L {
            for j in 0..R {
                totals[i][j] = v.total(sums[i][j]);
            }
        }
        for (i, totals) in rows.zip(totals) {
            let sums = &mut self.sums[(i - self.first) * BAND + first_right - self.first..][..R];
            for j in 0..R {
                sums[j] += totals[j].widen();
            }
        }
    }
}
