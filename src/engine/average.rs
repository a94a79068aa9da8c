//! Plain and weighted means of rows, summed in `f64`.

use super::tile::Tile;
use crate::floats::powers::headroom;
use crate::floats::real::{Real, saturate};
use crate::floats::simd::vectorised;
use crate::passes::NonFinite;

vectorised! {
    /// Writes the mean of the `chosen` rows to `out`. `sums` is working memory for one row.
    pub(super) fn mean<'a, T>(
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

vectorised! {
    /// Replaces `point`, which must be finite, by the mean of itself with `own_weight` and of the
    /// rows with the squares of `roots`.
    pub(super) fn weighted_mean<'a, T>(
        _,
        tile: Tile<'a, T>,
        roots: &'a [f64],
        own_weight: f64,
        sums: &'a mut [f64],
        point: &'a mut [T],
    ) -> Result<(), NonFinite> {
        let scale = headroom(2 * tile.n);
        let mut total = own_weight * scale;
        for (sum, value) in sums.iter_mut().zip(&*point) {
            *sum = value.widen() * total;
        }
        for (i, &root) in roots.iter().enumerate() {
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
