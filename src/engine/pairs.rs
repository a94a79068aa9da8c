//! The squared distances between all pairs of rows.

use super::differences::{add_listed, add_pairs};
use super::gram::Gram;
use super::scratch::Buffer;
use super::source::{Pass, Source};
use super::tile::Tile;
use super::{Fault, parallel, screen};
use crate::error::Error;
use crate::magnitude::{Magnitude, add_up, argmin, least, sum_in_any_order};
use crate::memory;
use crate::real::Real;

/// The table for this many rows takes 2 GiB.
pub(crate) const MAX_ROWS: usize = 16_384;

/// A symmetric table with a zero diagonal.
pub(crate) struct Pairs {
    n: usize,
    /// Row `i` holds its entries for the rows before it.
    triangle: Vec<Magnitude>,
}

pub(super) fn entries_before(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

/// Suits a pass to work on all pairs, with a table for each chunk.
pub(super) fn with_tables<T: Real>(source: &Source<T>, pass: Pass) -> Result<Pass, Error> {
    let n = source.n();
    if n > MAX_ROWS {
        return Err(Error::RowCount(format!(
            "this needs the distances between all {n} rows, and the limit for that is {MAX_ROWS}"
        )));
    }
    // Together the tables stay below a sixteenth of the input.
    let affordable = source.d() * size_of::<T>() / (8 * n * size_of::<Magnitude>());
    Ok(Pass { cost: n.div_ceil(4), max_chunks: pass.max_chunks.min(affordable), ..pass })
}

impl Pairs {
    /// Measures the rows in their own precision.
    pub(crate) fn of<T: Real>(source: &Source<T>) -> Result<Self, Fault> {
        if Gram::is_worthwhile(source)
            && let Some(pairs) = Self::by_products(source)?
        {
            return Ok(pairs);
        }
        Self::measure(source, Pass::WIDE, |tile, _, triangle| Ok(add_pairs(tile, triangle)?))
    }

    /// None if the products leave too many distances open to be of use.
    fn by_products<T: Real>(source: &Source<T>) -> Result<Option<Self>, Fault> {
        let (n, pass) = (source.n(), with_tables(source, Pass::WIDE)?);
        let gram = Gram::of(source)?;
        let (mut triangle, mut open) = (memory::with_capacity(entries_before(n))?, Vec::new());
        for i in 0..n {
            if open.capacity() < open.len() + i {
                let length = 2 * open.len() + i;
                memory::reserve(&mut open, length)?;
            }
            triangle.extend((0..i).map(|j| match gram.distance(i, j) {
                Some(distance) => Magnitude::new(distance),
                None => {
                    open.push((i, j));
                    Magnitude::ZERO
                }
            }));
            if open.len() > entries_before(n) / 2 {
                return Ok(None);
            }
        }
        if !open.is_empty() {
            let pass = Pass { max_chunks: pass.max_chunks.max(2), ..Pass::WIDEST };
            let empty = || memory::filled(Magnitude::ZERO, open.len());
            let parts = source.sweep(pass, &mut [], empty, |totals, tile, _, _| {
                Ok(add_listed(tile.arch, tile, &open, totals)?)
            })?;
            for (&(i, j), distance) in open.iter().zip(add_up(parts)) {
                triangle[entries_before(i) + j] = distance;
            }
        }
        Ok(Some(Self { n, triangle }))
    }

    /// Measures the rows in `f64`.
    pub(crate) fn precise<T: Real>(source: &Source<T>) -> Result<Self, Fault> {
        let pass = Pass { tile_bytes: Pass::WIDE.tile_bytes / 4, ..Pass::WIDE };
        Self::measure(source, pass, |tile, buffer, triangle| {
            let (wide, _) = tile.widen(buffer, 0)?;
            Ok(add_pairs(Tile::packed(tile.arch, wide, tile.width, None), triangle)?)
        })
    }

    fn measure<T: Real>(
        source: &Source<T>,
        pass: Pass,
        add: impl Fn(Tile<T>, &mut Buffer, &mut [Magnitude]) -> Result<(), Fault> + Sync,
    ) -> Result<Self, Fault> {
        let (n, pass) = (source.n(), with_tables(source, pass)?);
        let empty = || memory::filled(Magnitude::ZERO, entries_before(n));
        let parts = source.sweep(pass, &mut [], empty, |triangle, tile, _, buffer| {
            // A lone row is in no pair, where a bad value would show.
            if n == 1 && !screen::all_finite(tile.row(0)) {
                return Err(Fault::NonFinite);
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

    /// Row `i` of the table.
    pub(crate) fn row(&self, i: usize) -> Vec<Magnitude> {
        let mut row = Vec::with_capacity(self.n);
        row.extend(&self.triangle[entries_before(i)..][..i]);
        row.push(Magnitude::ZERO);
        row.extend((i + 1..self.n).map(|j| self.triangle[entries_before(j) + i]));
        row
    }

    /// The sum of row `i`'s `count` least entries, its own apart.
    pub(crate) fn sum_of_nearest(&self, i: usize, count: usize) -> Magnitude {
        let mut row = self.row(i);
        let largest = *row.select_nth_unstable(count).1;
        sum_in_any_order(&row[..=count], largest)
    }

    /// The first row around which the least ball holds `size` rows, and its squared radius.
    pub(crate) fn tightest_ball(&self, size: usize) -> (usize, Magnitude) {
        let radii = self.map_rows(|i| *self.row(i).select_nth_unstable(size - 1).1);
        let centre = argmin(&radii);
        (centre, radii[centre])
    }

    /// The `size` rows nearest to row `i`, in ascending order. Ties go to the lowest index, so a
    /// copy may stand in for the row itself.
    pub(crate) fn neighbourhood(&self, i: usize, size: usize) -> Vec<usize> {
        least(&self.row(i), size)
    }

    /// Applies `job` to every row's index, for work that is about linear in n for each.
    pub(crate) fn map_rows<R: Send>(&self, job: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
        parallel::map_indices(self.n, 32 * self.n * self.n, job)
    }

    /// A flat table with `width` values for each row, which `job` writes. It starts out `blank`.
    pub(crate) fn tabulate<V: Clone + Send>(
        &self,
        blank: V,
        width: usize,
        job: impl Fn(usize, &mut [V]) + Send + Sync,
    ) -> Result<Vec<V>, Error> {
        let mut table = memory::filled(blank, self.n * width)?;
        let rows = table.chunks_mut(width).enumerate().collect();
        parallel::map(rows, 32 * self.n * self.n, |(i, values)| job(i, values));
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::Rows;
    use crate::engine::scratch::Scratch;

    /// The honest rows are `spread` around `centre`. Every third is far off, close to the one before
    /// it, a copy of that, or as large as can be.
    fn check<T: Real>(n: usize, centre: f64, spread: f64, far: f64) {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut data: Vec<Vec<T>> = Vec::new();
        for i in 0..n {
            let value = |j: usize| match (i % 12, rng.random_range(-spread..spread)) {
                (2, noise) => T::narrow(far + noise),
                (5, noise) => T::narrow(data[i - 1][j].widen() + noise * 1e-3),
                (8, _) => data[i - 1][j],
                (11, noise) => T::max_value().copysign(T::narrow(noise)),
                (_, noise) => T::narrow(centre + noise),
            };
            data.push((0..1700).map(value).collect());
        }
        let (rows, scratch) = (Rows::from_slices(&data).unwrap(), Scratch::default());
        let source = Source::new(&rows, &scratch);
        let (found, expected) = (Pairs::of(&source).unwrap(), Pairs::precise(&source).unwrap());
        let allowance = 1.0 + 32.0 * T::epsilon().widen();
        for (&a, &b) in found.triangle.iter().zip(&expected.triangle) {
            assert!(a.max(b) <= a.min(b) * allowance, "{a:?} against {b:?} around {centre}");
        }
        assert!((0..n).all(|j| found.get(7, j) == found.get(8, j)), "copies have to tie");
        let is_ordinary = (1e-9..1e9).contains(&spread);
        assert!(!is_ordinary || Pairs::by_products(&source).unwrap().is_some());
    }

    #[test]
    fn products_never_cost_accuracy() {
        for (n, centre, spread, far) in [
            (41, 0.0, 1.0, 3.0),
            (100, 1e4, 1.0, -1e4),
            (200, 1.0, 1e-3, 1e18),
            (50, 0.0, 1e-21, 1.0),
            (50, 1e30, 1e28, 0.0),
        ] {
            check::<f32>(n, centre, spread, far);
            check::<f64>(n, centre, spread, far);
        }
        check::<f64>(50, 0.0, 1e-160, 1e200);
    }
}
