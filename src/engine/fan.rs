//! The rows as seen from one point: a length and a unit vector for each.
//!
//! Unit vectors are computed in `f64` and lengths are [`Magnitude`]s, so rows at every scale take
//! part on equal terms. This is the careful arithmetic behind `gm` and `rfa`.

use super::Fault;
use super::distance::{add_distances_to, lengths};
use super::scratch::Buffer;
use super::simd::{Vectors, vectorised};
use super::source::{Pass, Source};
use super::tile::{Tile, stride};
use crate::error::Error;
use crate::magnitude::Magnitude;
use crate::memory;
use crate::real::{Real, power_of_two, saturate};

/// An `f64` copy of a tile should stay in the first-level cache.
const PASS: Pass = Pass { tile_bytes: 16 << 10, cost: 6, ..Pass::NARROW };

/// The rows relative to a centre. Every method must be given that same centre.
pub(crate) struct Fan<'a, T> {
    source: &'a Source<'a, T>,
    /// The distance of each row from the centre.
    pub(crate) lengths: Vec<Magnitude>,
    inverses: Vec<Scale>,
}

/// What one pass finds out about the direction q = Σ weightsᵢ·unitᵢ.
pub(crate) struct Probe {
    /// ‖q‖.
    pub(crate) norm: f64,
    /// The cosine between q and each row's unit vector; 0 where either is zero.
    pub(crate) cosines: Vec<f64>,
    /// The norm of a second combination of the unit vectors.
    pub(crate) second_norm: f64,
}

/// A factor of any size, applied as `root` twice, to values that are multiplied by `shrink` first
/// where their difference or sum might overflow.
#[derive(Clone, Copy)]
struct Scale {
    shrink: f64,
    root: f64,
}

/// One half if coordinates `length` apart might overflow. Halving would cost subnormals a bit.
fn shrink_for(length: Magnitude) -> f64 {
    if length > Magnitude::new(power_of_two(960)) { 0.5 } else { 1.0 }
}

impl<'a, T: Real> Fan<'a, T> {
    pub(crate) fn new(source: &'a Source<'a, T>, centre: &mut [T]) -> Result<Self, Fault> {
        let lengths = lengths(source, PASS, centre, |totals, tile, centre, buffer| {
            let (wide, point) = tile.widen(buffer, 1)?;
            point.iter_mut().zip(centre).for_each(|(wide, value)| *wide = value.widen());
            let wide = Tile::packed(tile.arch, wide, tile.width, None);
            Ok(add_distances_to(tile.arch, wide, point, totals)?)
        })?;
        let inverse = |&length: &Magnitude| {
            let shrink = shrink_for(length);
            let root = if length.is_zero() { 0.0 } else { 1.0 / (length * shrink).sqrt().to_f64() };
            Scale { shrink, root }
        };
        Ok(Self { source, inverses: memory::collect(lengths.iter().map(inverse))?, lengths })
    }

    /// Measures the combinations of the unit vectors with `weights` and with `second`.
    pub(crate) fn probe(
        &self,
        centre: &mut [T],
        weights: &[f64],
        second: &[f64],
    ) -> Result<Probe, Fault> {
        let n = self.lengths.len();
        let empty = || memory::filled(0.0, n + 2);
        let parts = self.source.sweep(PASS, centre, empty, |sums, tile, centre, buffer| {
            let (units, spare) = self.units(tile, centre, buffer)?;
            probe_tile(tile.arch, units, [weights, second], spare, sums);
            Ok(())
        })?;
        let total = |index: usize| parts.iter().map(|sums| sums[index]).sum::<f64>();
        let norm = total(n).sqrt();
        let cosine = |i| if norm > 0.0 { (total(i) / norm).clamp(-1.0, 1.0) } else { 0.0 };
        Ok(Probe {
            norm,
            cosines: memory::collect((0..n).map(cosine))?,
            second_norm: total(n + 1).sqrt(),
        })
    }

    /// Moves the centre by `length` · Σ weightsᵢ·unitᵢ, to a point within the rows' range.
    pub(crate) fn advance(
        self,
        centre: &mut [T],
        weights: &[f64],
        length: Magnitude,
    ) -> Result<(), Fault> {
        let shrink = shrink_for(length);
        let root = (length * shrink).sqrt().to_f64();
        self.source.fill(PASS, centre, |tile, centre, buffer| {
            let (units, spare) = self.units(tile, centre, buffer)?;
            combine(tile.arch, units, weights, spare);
            shift(tile.arch, centre, spare, Scale { shrink, root });
            Ok(())
        })
    }

    /// The tile's part of the unit vectors, and a spare row.
    fn units<'b>(
        &self,
        tile: Tile<T>,
        centre: &[T],
        buffer: &'b mut Buffer,
    ) -> Result<(Tile<'b, f64>, &'b mut [f64]), Error> {
        let size = tile.n * stride::<f64>(tile.width);
        let (units, spare) = buffer.take(size + tile.width)?.split_at_mut(size);
        normalise(tile.arch, tile, centre, &self.inverses, units);
        Ok((Tile::packed(tile.arch, units, tile.width, None), spare))
    }
}

/// The distance to a row at `length` from the centre, after the centre moves by `step` in a
/// direction with this `cosine` to the row. Below 1e-7 of the step, rounding dominates it.
pub(crate) fn distance_after(length: Magnitude, cosine: f64, step: Magnitude) -> Magnitude {
    let (short, long) = (length.min(step), length.max(step));
    if short.is_zero() {
        return long;
    }
    let along = (short / long).to_f64() - cosine;
    long * (along * along + (1.0 - cosine * cosine)).sqrt()
}

vectorised! {
    fn normalise<'a, T>(
        _, tile: Tile<'a, T>, centre: &'a [T], inverses: &'a [Scale], units: &'a mut [f64],
    ) -> () {
        for (i, unit) in units.chunks_exact_mut(stride::<f64>(tile.width)).enumerate() {
            let Scale { shrink, root } = inverses[i];
            for ((unit, value), centre) in unit.iter_mut().zip(tile.row(i)).zip(centre) {
                *unit = if size_of::<T>() < size_of::<f64>() {
                    (value.widen() - centre.widen()) * (root * root)
                } else {
                    (value.widen() * shrink - centre.widen() * shrink) * root * root
                };
            }
        }
    }
}

vectorised! {
    fn shift<'a, T>(_, centre: &'a mut [T], direction: &'a [f64], scale: Scale) -> () {
        let Scale { shrink, root } = scale;
        for (value, direction) in centre.iter_mut().zip(direction) {
            *value = saturate((value.widen() * shrink + direction * root * root) / shrink);
        }
    }
}

vectorised! {
    fn combine<'a, T>(v, units: Tile<'a, T>, weights: &'a [T], out: &'a mut [T]) -> () {
        combine_rows(v, &units, weights, out);
    }
}

vectorised! {
    /// Adds to `sums` each unit vector's product with the first combination, then the squared
    /// norms of both combinations.
    fn probe_tile<'a, T>(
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
