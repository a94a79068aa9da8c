//! Weighted sums of the rows. The means are summed in `f64`.

use super::distance::{rows_from, views};
use super::tile::Tile;
use crate::floats::{Real, headroom, prefetch, saturate, vectorised};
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

vectorised! {
    /// Adds Σ weightsᵢ·(rowᵢ − `point`) to `point`. The differences must not overflow.
    pub(super) fn step<'a, T>(
        v, tile: Tile<'a, T>, weights: &'a [f64], point: &'a mut [T], steps: &'a mut [T],
    ) -> () {
        const ROWS: usize = 5;
        steps.fill(T::zero());
        let steps = v.view_mut(steps);
        let point = &mut v.view_mut(point)[..steps.len()];
        for (group, weights) in weights.chunks(ROWS).enumerate() {
            let rows = views(v, rows_from::<T, ROWS>(&tile, group * ROWS), steps.len());
            let next = views(v, rows_from::<T, ROWS>(&tile, group * ROWS + ROWS), steps.len());
            let mut factors = [v.zero(); ROWS];
            for (factor, &weight) in factors.iter_mut().zip(weights) {
                *factor = v.splat(T::narrow(weight));
            }
            for c in 0..steps.len() {
                let mut step = steps[c];
                for k in 0..ROWS {
                    prefetch(&next[k][c], 0);
                    step = v.mul_add(v.sub(rows[k][c], point[c]), factors[k], step);
                }
                steps[c] = step;
            }
        }
        for (value, &step) in point.iter_mut().zip(&*steps) {
            *value = v.add(*value, step);
        }
    }
}
