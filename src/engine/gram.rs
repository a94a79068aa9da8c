//! The pass that multiplies all pairs of rows, as seen from a centre.
//!
//! Products take half the arithmetic of subtracting each pair. [`Products`] explains how distances
//! come from them, and when those can be trusted.

use pulp::Simd;

use super::centre::Centred;
use super::distance::{rows_from, views};
use super::place::Place;
use super::scratch::Buffer;
use super::source::{Source, Tiling};
use super::strips;
use super::tile::{Tile, stride};
use super::upcoming::{Fetch, Upcoming};
use crate::error::Error;
use crate::floats::{Real, Vectors, all_finite, vectorised};
use crate::passes::{Accuracy, Fault, Products, entries_before, trusted_distance};
use crate::{memory, parallel};

/// The bytes of each row in a tile. The few rows that are multiplied at a time then fit the
/// first-level cache.
const ROW_BYTES: usize = 3 << 10;

/// The rows in a band, which stays in the second-level cache while it is multiplied with later
/// rows.
const BAND: usize = 48;
const _: () = assert!(strips::MOST_ROWS <= BAND);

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
            let (tile, centre) = match centre {
                Some(row) => (tile, tile.row(row)),
                None => (tile.before(tile.upcoming.already_read()), &*point),
            };
            add_tile::<T, U>(Centred { tile, centre }, buffer, bands)?;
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

fn add_tile<T: Real, U: Real>(
    centred: Centred<T>,
    buffer: &mut Buffer,
    bands: &mut [Vec<f64>],
) -> Result<(), Error> {
    let tile = centred.tile;
    if tile.n <= strips::MOST_ROWS {
        let products = strips::products::<T, U>(centred, None, buffer)?;
        for (i, sums) in bands[0].chunks_mut(BAND).enumerate() {
            let own = &products[entries_before(i + 1)..][..=i];
            sums.iter_mut().zip(own).for_each(|(sum, product)| *sum += product.widen());
        }
        return Ok(());
    }
    let stride = stride::<U>(tile.width);
    let values = buffer.take::<U>(tile.n * stride)?;
    // With many rows a pass has few chunks, so the threads share the bands of each tile too.
    let work = if tile.n > 4 * BAND { tile.n * tile.width } else { 0 };
    let targets = values.chunks_mut(BAND * stride).enumerate().collect();
    parallel::map(targets, work, |(band, values)| {
        centred.write(band * BAND, 0..tile.width, values, stride);
    });
    let centred = Tile::packed(tile.arch, values, tile.width, None).before(tile.upcoming);
    parallel::map(bands.iter_mut().enumerate().collect(), work, |(band, sums)| {
        add_band(tile.arch, centred, band * BAND, sums);
    });
    Ok(())
}

vectorised! {
    fn add_band<'a, T>(
        v, centred: Tile<'a, T>, first: usize, sums: &'a mut [f64],
    ) -> () {
        let mut band = Band { centred, first, sums, blocks: 0 };
        if const { S::REGISTER_COUNT < 32 } {
            band.add::<S, 4, 3>(v)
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
