//! The coordinate-wise mean of the middle values, with one column in each vector lane.

use std::ops::Range;

use pulp::Simd;

use super::columns::{Average, Columns};
use super::halves::average_ranks;
use super::scratch::Buffer;
use super::source::Tiling;
use super::tile::Tile;
use crate::floats::{Real, Vectors, headroom, vectorised};
use crate::passes::Fault;

/// Up to this many rows a network, at n log² n, beats selecting column by column.
const MAX_NETWORK_ROWS: usize = 8192;

/// The tiling that suits [`trimmed_mean`] on `n` rows.
pub(super) fn tiling(n: usize) -> Tiling {
    if n <= MAX_NETWORK_ROWS { Columns::new(n).tiling() } else { Tiling::WIDE }
}

/// Drops `trimmed` values from each end of every column, and averages the rest.
pub(super) fn trimmed_mean<T: Real>(
    tile: Tile<T>,
    trimmed: usize,
    out: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Fault> {
    if tile.n > MAX_NETWORK_ROWS {
        return select_columns(tile, trimmed, out, buffer.take(tile.n)?);
    }
    let columns = Columns::new(tile.n);
    let (length, kept) = (columns.length(), trimmed..tile.n - trimmed);
    if let Some(halves) = tile.halves() {
        return average_ranks(halves, kept, out, buffer);
    } else if columns.is_one_block() {
        return columns.sort_and_average(tile, kept, out, buffer);
    }
    // The last merge costs more than picking out the kept values without it.
    average_halves(tile.arch, columns.sort(tile, length / 2, buffer)?, length, kept, out);
    Ok(())
}

vectorised! {
    /// Averages the ranks `kept` of columns whose halves are sorted, and leaves them in disorder.
    ///
    /// Only the kept values are added, as they are. A sum of their differences from one of them
    /// would repeat that one's size, and its rounding error, in every term.
    pub(super) fn average_halves<'a, T>(
        v, columns: &'a mut [T], length: usize, kept: Range<usize>, out: &'a mut [T],
    ) -> () {
        let (count, scale) = (kept.len(), headroom(kept.len()));
        let [down, divisor] = [scale, count as f64 * scale].map(T::narrow);
        for (column, out) in v.view_mut(columns).chunks_exact_mut(length).zip(v.view_mut(out)) {
            if count <= 2 {
                let low = at_rank(v, column, kept.start);
                let high = if count == 1 { low } else { at_rank(v, column, kept.end - 1) };
                *out = Average::of(v, 2).of_sorted(&[low, high], 1);
                continue;
            }
            // These values rise and then fall, so the `count` greatest lie side by side. Among
            // places that are `count` apart there is just one of them, and it is the greatest there.
            let least = least_of_halves(v, column, kept.end);
            let mut sum = v.zero();
            let (mut low, mut high) = (v.splat(T::max_value()), v.splat(T::min_value()));
            for first in 0..count {
                let (mut value, mut place) = (least[first], first + count);
                while place < least.len() {
                    value = v.max(value, least[place]);
                    place += count;
                }
                sum = v.mul_add(value, v.splat(down), sum);
                (low, high) = (v.min(low, value), v.max(high, value));
            }
            *out = v.min(v.max(v.div(sum, v.splat(divisor)), low), high);
        }
    }
}

/// The `count` least values of a column whose halves are sorted: some of the first half in rising
/// order, then some of the second in falling order.
#[inline(always)]
fn least_of_halves<T: Real, S: Simd>(
    v: Vectors<T, S>,
    column: &mut [T::Vector<S>],
    count: usize,
) -> &[T::Vector<S>] {
    let (left, right) = column.split_at_mut(column.len() / 2);
    // Place i gets the lesser of left[i] and right[count − 1 − i], or the one of them that exists.
    let paired = count.saturating_sub(left.len())..count.min(left.len());
    for (a, &b) in left[paired.clone()].iter_mut().zip(right[paired.clone()].iter().rev()) {
        *a = v.min(*a, b);
    }
    right[..paired.start].reverse();
    &column[..count]
}

/// The value of a rank, from 0, in a column whose halves are sorted.
#[inline(always)]
fn at_rank<T: Real, S: Simd>(
    v: Vectors<T, S>,
    column: &[T::Vector<S>],
    rank: usize,
) -> T::Vector<S> {
    let (left, right) = column.split_at(column.len() / 2);
    // Pairing one half upwards with the other downwards picks out the least values, or the greatest.
    if rank < left.len() {
        let mut most = [v.splat(T::min_value()); 2];
        for (&a, &b) in left.iter().zip(right[..=rank].iter().rev()) {
            most = [most[1], v.max(most[0], v.min(a, b))];
        }
        v.max(most[0], most[1])
    } else {
        let (first, mut least) = (rank - left.len(), [v.splat(T::max_value()); 2]);
        for (&a, &b) in left[first..].iter().zip(right.iter().rev()) {
            least = [least[1], v.min(least[0], v.max(a, b))];
        }
        v.min(least[0], least[1])
    }
}

fn select_columns<T: Real>(
    tile: Tile<T>,
    trimmed: usize,
    out: &mut [T],
    column: &mut [f64],
) -> Result<(), Fault> {
    let kept = tile.n - 2 * trimmed;
    let scale = headroom(kept);
    for (c, out) in out.iter_mut().enumerate() {
        column.iter_mut().enumerate().for_each(|(i, value)| *value = tile.row(i)[c].widen());
        if !column.iter().all(|value| value.is_finite()) {
            return Err(Fault::NonFinite);
        }
        let least = *column.select_nth_unstable_by(trimmed, f64::total_cmp).1;
        let upper = &mut column[trimmed..];
        let greatest = *upper.select_nth_unstable_by(kept - 1, f64::total_cmp).1;
        let sum: f64 = upper[..kept].iter().map(|value| value * scale).sum();
        *out = T::narrow((sum / (kept as f64 * scale)).clamp(least, greatest));
    }
    Ok(())
}
