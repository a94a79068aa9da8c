//! The coordinate-wise mean of the values nearest to the median.

use super::columns::Columns;
use super::scratch::Buffer;
use super::tile::Tile;
use crate::error::Error;
use crate::floats::{Real, headroom, vectorised};
use crate::memory;
use crate::passes::Fault;

/// Averages the `keep` nearest values of each column. Ties go to the lowest row.
pub(super) fn mean_near_median<T: Real>(
    tile: Tile<T>,
    keep: usize,
    out: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Fault> {
    let columns = Columns::new(tile.n);
    let sorted = columns.sort(tile, columns.length(), buffer)?;
    Ok(average_nearest(tile.arch, tile, sorted, columns.length(), keep, out)?)
}

vectorised! {
    /// A value's gap is its distance from the farther of the column's middle two values. Gaps rank
    /// the values as their distances from the median do, and need no rounded midpoint. Every value
    /// is halved first, so that no difference overflows.
    fn average_nearest<'a, T>(
        v, tile: Tile<'a, T>, columns: &'a [T], length: usize, keep: usize, out: &'a mut [T],
    ) -> Result<(), Error> {
        let n = tile.n;
        let [half, one, two] = [0.5, 1.0, 2.0].map(T::narrow);
        let (half, one, two, zero) = (v.splat(half), v.splat(one), v.splat(two), v.zero());
        let scale = v.splat(T::narrow(headroom(keep)));
        let wanted = v.splat(T::narrow(keep as f64));
        let rows = memory::collect((0..n).map(|i| v.view(tile.row(i))))?;
        let columns = v.view(columns).chunks_exact(length);
        for (c, (column, out)) in columns.zip(v.view_mut(out)).enumerate() {
            let at = |rank: usize| column[rank];
            let (low, high) = (v.mul(at((n - 1) / 2), half), v.mul(at(n / 2), half));

            // The kept values are a run of the sorted ones, and a run's widest gap is at one of its
            // ends. The run for which that gap is least is the one to keep.
            let mut widest = v.splat(T::max_value());
            for first in 0..=n - keep {
                let below = v.sub(high, v.mul(at(first), half));
                let above = v.sub(v.mul(at(first + keep - 1), half), low);
                widest = v.min(widest, v.max(below, above));
            }
            // Values with a smaller gap are all kept.
            let (mut sum, mut places) = (zero, wanted);
            for &value in &column[..n] {
                let value = v.mul(value, half);
                let above = v.sub(value, low);
                let is_kept = v.if_less((v.max(above, v.sub(high, value)), widest), one, zero);
                sum = v.mul_add(v.mul(above, is_kept), scale, sum);
                places = v.sub(places, is_kept);
            }
            // The places that are left go to the first rows with just the widest gap.
            let mut tied = zero;
            for row in &rows {
                let value = v.mul(row[c], half);
                let above = v.sub(value, low);
                let excess = v.sub(v.max(above, v.sub(high, value)), widest);
                let is_tied = v.if_less((zero, v.max(excess, v.sub(zero, excess))), zero, one);
                tied = v.mul_add(v.mul(above, v.if_less((zero, places), is_tied, zero)), scale, tied);
                places = v.sub(places, is_tied);
            }
            let mean = v.add(low, v.div(v.add(sum, tied), v.mul(wanted, scale)));
            *out = v.min(v.max(v.mul(mean, two), at(0)), at(n - 1));
        }
        Ok(())
    }
}
