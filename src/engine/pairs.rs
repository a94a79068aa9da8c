//! The pass that measures the squared distances between all pairs of rows.

use super::centre::central_row;
use super::differences::{add_listed, add_pairs};
use super::gram::Gram;
use super::place::Place;
use super::scratch::Buffer;
use super::source::{Source, Tiling};
use super::tile::Tile;
use super::{few_pairs, strips};
use crate::floats::{Magnitude, Real, all_finite};
use crate::memory;
use crate::passes::{Fault, Pairs, entries_before};

/// Measures the rows in their own precision.
pub(super) fn pairs<T: Real>(source: &Source<T>) -> Result<Pairs, Fault> {
    let (n, d) = (source.n, source.d());
    if (17..=strips::MOST_ROWS).contains(&n) && d >= 1 << 13 {
        return few_pairs::by_products_of_each_tile(source);
    } else if n >= 40
        && d >= 512
        && let Some(pairs) = by_products(source)?
    {
        return Ok(pairs);
    }
    by_differences(source, Tiling::WIDE, |tile, _, triangle| Ok(add_pairs(tile, triangle)?))
}

/// Measures the rows in `f64`.
pub(super) fn precise_pairs<T: Real>(source: &Source<T>) -> Result<Pairs, Fault> {
    let tiling = Tiling { tile_bytes: Tiling::WIDE.tile_bytes / 4, ..Tiling::WIDE };
    by_differences(source, tiling, |tile, buffer, triangle| {
        Ok(add_pairs(tile.widen(buffer)?, triangle)?)
    })
}

/// Takes the distances from the products of the rows, and measures in a second pass those that
/// cannot be trusted. None if that is more than half of them.
fn by_products<T: Real>(source: &Source<T>) -> Result<Option<Pairs>, Fault> {
    let (n, tiling) = (source.n, source.with_tables(Tiling::WIDE)?);
    let gram =
        Gram::new::<T, T>(source, Some(central_row(source)?), Place::Nowhere, &|_, _, _| Ok(()))?;
    let (mut triangle, mut doubtful) = (memory::with_capacity(entries_before(n))?, Vec::new());
    for i in 0..n {
        if doubtful.capacity() < doubtful.len() + i {
            let length = 2 * doubtful.len() + i;
            memory::reserve(&mut doubtful, length)?;
        }
        triangle.extend((0..i).map(|j| match gram.distance(i, j) {
            Some(distance) => Magnitude::new(distance),
            None => {
                doubtful.push((i, j));
                Magnitude::ZERO
            }
        }));
        if doubtful.len() > entries_before(n) / 2 {
            return Ok(None);
        }
    }
    if !doubtful.is_empty() {
        let tiling = Tiling { max_chunks: tiling.max_chunks.max(2), ..Tiling::WIDEST };
        let distances =
            source.sum(tiling, Place::Nowhere, doubtful.len(), |totals, tile, _, _| {
                Ok(add_listed(tile.arch, tile, &doubtful, totals)?)
            })?;
        for (&(i, j), distance) in doubtful.iter().zip(distances) {
            triangle[entries_before(i) + j] = distance;
        }
    }
    Ok(Some(Pairs::new(n, triangle)))
}

fn by_differences<T: Real>(
    source: &Source<T>,
    tiling: Tiling,
    add: impl Fn(Tile<T>, &mut Buffer, &mut [Magnitude]) -> Result<(), Fault> + Sync,
) -> Result<Pairs, Fault> {
    let (n, tiling) = (source.n, source.with_tables(tiling)?);
    let triangle =
        source.sum(tiling, Place::Nowhere, entries_before(n), |triangle, tile, _, buffer| {
            // A bad value shows in the distances, but a lone row has none.
            if n == 1 && !all_finite(tile.row(0)) {
                return Err(Fault::NonFinite);
            }
            add(tile, buffer, triangle)
        })?;
    Ok(Pairs::new(n, triangle))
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
    fn check<T: Real>((n, d): (usize, usize), centre: f64, spread: f64, far: f64) {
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
            data.push((0..d).map(value).collect());
        }
        let (rows, scratch) = (Rows::from_slices(&data).unwrap(), Scratch::default());
        let source = Source::new((&rows).into(), &scratch);
        let (found, expected) = (pairs(&source).unwrap(), precise_pairs(&source).unwrap());
        let allowance = 1.0 + 32.0 * T::epsilon().widen();
        for (a, b) in (0..n).flat_map(|i| found.row(i).into_iter().zip(expected.row(i))) {
            assert!(a.max(b) <= a.min(b) * allowance, "{a:?} against {b:?} around {centre}");
        }
        assert!((0..n).all(|j| found.get(7, j) == found.get(8, j)), "copies have to tie");
        let is_ordinary = (1e-9..1e9).contains(&spread);
        assert!(!is_ordinary || by_products(&source).unwrap().is_some());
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
            for shape in [(n, 1700), (17 + n % 29, 8200)] {
                check::<f32>(shape, centre, spread, far);
                check::<f64>(shape, centre, spread, far);
            }
        }
        for shape in [(50, 1700), (17, 8192), (45, 8192)] {
            check::<f64>(shape, 0.0, 1e-160, 1e200);
            check::<f64>(shape, 0.0, 1e152, 1e139);
        }
    }
}
