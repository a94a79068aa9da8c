//! The mean of whole rows.

use super::NonFinite;
use super::scratch::Buffer;
use super::simd::vectorised;
use super::tile::Tile;
use crate::real::{Real, headroom, saturate};

/// Writes the mean of the `chosen` rows of a tile, summed in `f64`.
pub(crate) fn mean_of<T: Real>(
    tile: Tile<T>,
    chosen: &[usize],
    out: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), NonFinite> {
    sum_and_divide(tile.arch, tile, chosen, buffer.take(tile.width), out)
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
        let divisor = chosen.len() as f64 * scale;
        let mut finite = true;
        for (out, sum) in out.iter_mut().zip(sums) {
            finite &= sum.abs() <= f64::MAX;
            *out = saturate(*sum / divisor);
        }
        if finite { Ok(()) } else { Err(NonFinite) }
    }
}
