//! Sums of the unit vectors from a point to the rows. The vectors are made tile by tile, in `f64`.

use std::array::from_fn;

use super::distance::rows_from;
use super::place::Place;
use super::scratch::Buffer;
use super::source::{Source, Tiling};
use super::tile::{Tile, stride};
use crate::error::Error;
use crate::floats::{Magnitude, Real, Vectors, saturate, vectorised};
use crate::memory;
use crate::passes::{Direction, Factor, Fault, UnitVectors};

/// An `f64` copy of a tile should stay in the first-level cache.
pub(super) const TILING: Tiling = Tiling { tile_bytes: 16 << 10, cost: 6, ..Tiling::NARROW };

/// The pass that measures two weighted sums of the unit vectors from `point`.
pub(super) fn direction<T: Real>(
    source: &Source<T>,
    point: Place<T>,
    units: &UnitVectors,
    weights: [&[f64]; 2],
) -> Result<Direction, Fault> {
    let n = source.n;
    let zeros = || memory::filled(0.0, n + 2);
    let parts = source.fold(TILING, point, &zeros, &|sums, tile, point, buffer| {
        let (units, spare) = unit_tile(tile, point, units, buffer)?;
        add_products(tile.arch, units, weights, spare, sums);
        Ok(())
    })?;
    let total = |index: usize| parts.iter().map(|sums| sums[index]).sum::<f64>();
    let norm = total(n).sqrt();
    let cosine = |i| if norm > 0.0 { (total(i) / norm).clamp(-1.0, 1.0) } else { 0.0 };
    let cosines = memory::collect((0..n).map(cosine))?;
    Ok(Direction { norm, cosines, second_norm: total(n + 1).sqrt() })
}

/// Moves a tile's part of `point` by `length` · Σ weightsᵢ·unitᵢ.
pub(super) fn step_along<T: Real>(
    tile: Tile<T>,
    units: &UnitVectors,
    weights: &[f64],
    length: Magnitude,
    point: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Error> {
    let direction = buffer.take(tile.width)?;
    combine(tile.arch, tile, point, &units.inverses, weights, direction);
    shift(tile.arch, point, direction, Factor::new(length));
    Ok(())
}

/// The tile's part of the unit vectors, and a spare row.
fn unit_tile<'b, T: Real>(
    tile: Tile<T>,
    point: &[T],
    units: &UnitVectors,
    buffer: &'b mut Buffer,
) -> Result<(Tile<'b, f64>, &'b mut [f64]), Error> {
    let size = tile.n * stride::<f64>(tile.width);
    let (values, spare) = buffer.take(size + tile.width)?.split_at_mut(size);
    normalise(tile.arch, tile, point, &units.inverses, values);
    Ok((Tile::packed(tile.arch, values, tile.width, None), spare))
}

vectorised! {
    fn normalise<'a, T>(
        v, tile: Tile<'a, T>, point: &'a [T], inverses: &'a [Factor], units: &'a mut [f64],
    ) -> () {
        let v = v.wide();
        for (i, unit) in units.chunks_exact_mut(stride::<f64>(tile.width)).enumerate() {
            let (row, unit) = (tile.row(i), v.view_mut(&mut unit[..tile.width]));
            let fetch = tile.upcoming.group::<1>(i, unit.len());
            for (c, unit) in unit.iter_mut().enumerate() {
                fetch.all(c);
                *unit = unit_vector::<T, S>(v, v.widened(row, c), v.widened(point, c), inverses[i]);
            }
        }
    }
}

#[inline(always)]
fn unit_vector<T, S: pulp::Simd>(
    v: Vectors<f64, S>,
    row: S::f64s,
    point: S::f64s,
    Factor { shrink, root }: Factor,
) -> S::f64s {
    // Differences of `f32` values, and their inverses, are well within the range of `f64`.
    if size_of::<T>() < size_of::<f64>() {
        return v.mul(v.sub(row, point), v.splat(root * root));
    }
    let (shrink, root) = (v.splat(shrink), v.splat(root));
    v.mul(v.mul(v.sub(v.mul(row, shrink), v.mul(point, shrink)), root), root)
}

vectorised! {
    fn shift<'a, T>(_, point: &'a mut [T], direction: &'a [f64], factor: Factor) -> () {
        let Factor { shrink, root } = factor;
        for (value, direction) in point.iter_mut().zip(direction) {
            *value = saturate((value.widen() * shrink + direction * root * root) / shrink);
        }
    }
}

vectorised! {
    /// Writes Σ weightsᵢ·unitᵢ to `sums`, without storing the unit vectors.
    fn combine<'a, T>(
        v,
        tile: Tile<'a, T>,
        point: &'a [T],
        inverses: &'a [Factor],
        weights: &'a [f64],
        sums: &'a mut [f64],
    ) -> () {
        const ROWS: usize = 5;
        sums.fill(0.0);
        let (v, sums) = (v.wide(), v.wide().view_mut(sums));
        for first in (0..weights.len()).step_by(ROWS) {
            let rows = rows_from::<T, ROWS>(&tile, first);
            let fetch = tile.upcoming.group::<ROWS>(first, sums.len());
            // Past the end the last row is repeated, with the weight zero.
            let factors: [_; ROWS] = from_fn(|k| inverses[(first + k).min(tile.n - 1)]);
            let weights: [_; ROWS] = from_fn(|k| weights.get(first + k).copied().unwrap_or(0.0));
            for (c, sum) in sums.iter_mut().enumerate() {
                fetch.all(c);
                let (point, mut own) = (v.widened(point, c), *sum);
                for k in 0..ROWS {
                    let unit = unit_vector::<T, S>(v, v.widened(rows[k], c), point, factors[k]);
                    own = v.mul_add(unit, v.splat(weights[k]), own);
                }
                *sum = own;
            }
        }
    }
}

vectorised! {
    /// Adds to `sums` each unit vector's product with the first combination, then the squared
    /// norms of both combinations.
    fn add_products<'a, T>(
        v, units: Tile<'a, T>, weights: [&'a [T]; 2], spare: &'a mut [T], sums: &'a mut [T],
    ) -> () {
        for which in [1, 0] {
            combine_rows(v, &units, weights[which], spare);
            sums[units.n + which] += dot(v, spare, spare);
        }
        for (i, sum) in sums[..units.n].iter_mut().enumerate() {
            *sum += dot(v, units.row(i), spare);
        }
    }
}

#[inline(always)]
fn combine_rows<T: Real, S: pulp::Simd>(
    v: Vectors<T, S>,
    rows: &Tile<T>,
    weights: &[T],
    out: &mut [T],
) {
    let (groups, rest) = v.view_mut(out).as_chunks_mut::<8>();
    for (group, out) in groups.iter_mut().enumerate() {
        *out = combine_columns(v, rows, weights, 8 * group);
    }
    for (index, out) in rest.iter_mut().enumerate() {
        [*out] = combine_columns(v, rows, weights, 8 * groups.len() + index);
    }
}

#[inline(always)]
fn combine_columns<T: Real, S: pulp::Simd, const K: usize>(
    v: Vectors<T, S>,
    rows: &Tile<T>,
    weights: &[T],
    first: usize,
) -> [T::Vector<S>; K] {
    let mut sums = [v.zero(); K];
    for (i, &weight) in weights.iter().enumerate() {
        let row = &v.view(rows.row(i))[first..][..K];
        for k in 0..K {
            sums[k] = v.mul_add(row[k], v.splat(weight), sums[k]);
        }
    }
    sums
}

#[inline(always)]
fn dot<T: Real, S: pulp::Simd>(v: Vectors<T, S>, a: &[T], b: &[T]) -> T {
    let mut sums = [v.zero(); 2];
    for (&a, &b) in v.view(a).iter().zip(v.view(b)) {
        sums = [sums[1], v.mul_add(a, b, sums[0])];
    }
    v.total(v.add(sums[0], sums[1]))
}
