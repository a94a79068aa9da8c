//! The mean of whole rows.

use super::scratch::Buffer;
use super::simd::vectorised;
use super::source::{Pass, Source};
use super::tile::Tile;
use super::{Fault, NonFinite};
use crate::real::{Real, headroom, saturate};

/// Writes the mean of the `chosen` rows, in a pass of its own.
pub(crate) fn write_mean<T: Real>(
    source: &Source<T>,
    chosen: &[usize],
    out: &mut [T],
) -> Result<(), Fault> {
    source.fill(Pass::WIDE, out, |tile, out, buffer| mean_of(tile, chosen, out, buffer))
}

/// Writes the mean of the `chosen` rows of a tile, summed in `f64`.
pub(crate) fn mean_of<T: Real>(
    tile: Tile<T>,
    chosen: &[usize],
    out: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Fault> {
    Ok(sum_and_divide(tile.arch, tile, chosen, buffer.take(tile.width)?, out)?)
}

vectorised! {
    /// [`mean_of`], with the caller's memory for the `sums`.
    pub(crate) fn sum_and_divide<'a, T>(
        _, tile: Tile<'a, T>, chosen: &'a [usize], sums: &'a mut [f64], out: &'a mut [T],
    ) -> Result<(), NonFinite> {
        let scale = headroom(chosen.len());
        let sums = &mut sums[..tile.width];
        sums.fill(0.0);
        let (groups, rest) = chosen.as_chunks::<4>();
        for &[a, b, c, d] in groups {
            let (a, b, c, d) = (tile.row(a), tile.row(b), tile.row(c), tile.row(d));
            for j in 0..tile.width {
                sums[j] += (a[j].widen() * scale + b[j].widen() * scale)
                    + (c[j].widen() * scale + d[j].widen() * scale);
            }
        }
        for &row in rest {
            for (sum, value) in sums.iter_mut().zip(tile.row(row)) {
                *sum += value.widen() * scale;
            }
        }
        divide(sums, chosen.len() as f64 * scale, out)
    }
}

/// The weights of a mean of the rows and a point.
pub(crate) struct Weights {
    /// The square root of each row's weight, which is at most 1 and may be too small for `f64`.
    pub(crate) roots: Vec<f64>,
    /// The point's weight, at most the number of rows.
    pub(crate) point: f64,
}

impl Weights {
    /// Replaces a tile's part of `point`, which must be finite, by the mean.
    pub(crate) fn apply<T: Real>(
        &self,
        tile: Tile<T>,
        point: &mut [T],
        buffer: &mut Buffer,
    ) -> Result<(), Fault> {
        Ok(weigh(tile.arch, tile, self, buffer.take(tile.width)?, point)?)
    }
}

vectorised! {
    fn weigh<'a, T>(
        _, tile: Tile<'a, T>, weights: &'a Weights, sums: &'a mut [f64], point: &'a mut [T],
    ) -> Result<(), NonFinite> {
        let scale = headroom(2 * tile.n);
        let mut total = weights.point * scale;
        for (sum, value) in sums.iter_mut().zip(&*point) {
            *sum = value.widen() * total;
        }
        for (i, &root) in weights.roots.iter().enumerate() {
            for (sum, value) in sums.iter_mut().zip(tile.row(i)) {
                *sum += value.widen() * root * (root * scale);
            }
            total += root * root * scale;
        }
        divide(sums, total, point)
    }
}

#[inline(always)]
fn divide<T: Real>(sums: &[f64], divisor: f64, out: &mut [T]) -> Result<(), NonFinite> {
    let mut finite = true;
    for (out, sum) in out.iter_mut().zip(sums) {
        finite &= sum.abs() <= f64::MAX;
        *out = saturate(*sum / divisor);
    }
    if finite { Ok(()) } else { Err(NonFinite) }
}
