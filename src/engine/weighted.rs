//! Weighted sums of the rows. The means are summed in `f64`.

use super::distance::{rows_from, views};
use super::tile::Tile;
use crate::floats::{Real, headroom, saturate, vectorised};
use crate::passes::NonFinite;

/// Writes the mean of the `chosen` rows to `out`. `sums` is working memory for one row.
pub(super) fn mean<T: Real, U: Real>(
    tile: Tile<T>,
    chosen: &[usize],
    sums: &mut [f64],
    out: &mut [U],
) -> Result<(), NonFinite> {
    let (scale, sums) = (headroom(chosen.len()), &mut sums[..tile.width]);
    sum_rows(tile.arch, tile, chosen, scale, sums);
    divide(tile.arch, sums, chosen.len() as f64 * scale, out)
}

vectorised! {
    fn sum_rows<'a, T>(
        v, tile: Tile<'a, T>, chosen: &'a [usize], scale: f64, sums: &'a mut [f64],
    ) -> () {
        /// So many rows are read side by side at most, and so many vectors of sums stay in registers.
        const ROWS: usize = 9;
        const VECTORS: usize = 8;
        sums.fill(0.0);
        let (v, lanes) = (v.wide(), size_of::<S::f64s>() / size_of::<f64>());
        let (sums, scale) = (v.view_mut(sums), v.splat(scale));
        let size = chosen.len().div_ceil(chosen.len().div_ceil(ROWS).max(1)).max(1);
        for group in chosen.chunks(size) {
            let (mut indices, mut rows) = ([group[0]; ROWS], [&[][..]; ROWS]);
            for (k, &row) in group.iter().enumerate() {
                (indices[k], rows[k]) = (row, tile.row(row));
            }
            let fetch = tile.upcoming.in_groups_of(size).rows_or_next_lines(indices, sums.len());
            let (rows, (blocks, rest)) = (&rows[..group.len()], sums.as_chunks_mut::<VECTORS>());
            for (first, block) in (0..).step_by(VECTORS).zip(&mut *blocks) {
                let mut own = *block;
                for (k, row) in rows.iter().enumerate() {
                    let part = &row[first * lanes..][..VECTORS * lanes];
                    fetch.one(k, first, size_of_val(part));
                    for (c, sum) in own.iter_mut().enumerate() {
                        *sum = v.mul_add(v.widened(part, c), scale, *sum);
                    }
                }
                *block = own;
            }
            for (c, sum) in (blocks.len() * VECTORS..).zip(rest) {
                for row in rows {
                    *sum = v.mul_add(v.widened(row, c), scale, *sum);
                }
            }
        }
    }
}

vectorised! {
    /// Replaces `point`, which must be finite, by the mean of itself with `own_weight` and of the
    /// rows with the squares of `roots`.
    pub(super) fn weighted_mean<'a, T>(
        v,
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
        let v = v.wide();
        let vectors = v.view_mut(sums);
        for (i, &root) in roots.iter().enumerate() {
            let (row, fetch) = (tile.row(i), tile.upcoming.group::<1>(i, vectors.len()));
            for (c, sum) in vectors.iter_mut().enumerate() {
                fetch.all(c);
                let term = v.mul(v.mul(v.widened(row, c), v.splat(root)), v.splat(root * scale));
                *sum = v.add(*sum, term);
            }
            total += root * root * scale;
        }
        divide(tile.arch, sums, total, point)
    }
}

vectorised! {
    fn divide<'a, T>(_, sums: &'a [f64], divisor: f64, out: &'a mut [T]) -> Result<(), NonFinite> {
        // A division takes as long as adding ten rows, and `f32` does not need its last digit.
        let (is_narrow, inverse) = (size_of::<T>() < size_of::<f64>(), 1.0 / divisor);
        let mut finite = true;
        for (out, sum) in out.iter_mut().zip(sums) {
            finite &= sum.abs() <= f64::MAX;
            *out = saturate(if is_narrow { *sum * inverse } else { *sum / divisor });
        }
        if finite { Ok(()) } else { Err(NonFinite) }
    }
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
            let fetch = tile.upcoming.group::<ROWS>(group * ROWS, steps.len());
            let mut factors = [v.zero(); ROWS];
            for (factor, &weight) in factors.iter_mut().zip(weights) {
                *factor = v.splat(T::narrow(weight));
            }
            for c in 0..steps.len() {
                fetch.all(c);
                let mut step = steps[c];
                for k in 0..ROWS {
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
