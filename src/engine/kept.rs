//! How much of each row a trimmed mean keeps.
//!
//! With equal masses the values at the cuts are read from the sorted column, and ranks are exact
//! in the rows' own type. So this is several times as fast as [`Cuts`](super::middle::Cuts).

use std::ops::Range;

use super::columns::Columns;
use super::scratch::Buffer;
use super::tile::{Tile, line_width};
use crate::floats::{Magnitude, Real, vectorised};
use crate::passes::Fault;

/// Adds to each row's total the number of columns in which its value has a rank among the `kept`.
/// Equal values at a cut are kept in equal parts.
pub(super) fn count<T: Real>(
    tile: Tile<T>,
    kept: Range<usize>,
    totals: &mut [Magnitude],
    buffer: &mut Buffer,
) -> Result<(), Fault> {
    let ([sorted, rest], columns) = (buffer.split(), Columns::new(tile.n));
    let [cuts, wide] = rest.split();
    let sorted = columns.sort(tile, columns.length(), sorted)?;
    let (low, high) = cuts.take(6 * tile.width)?.split_at_mut(3 * tile.width);
    describe_cut(tile.arch, tile, sorted, kept.start, kept.clone(), low);
    describe_cut(tile.arch, tile, sorted, kept.end - 1, kept, high);

    let wide = wide.take(tile.width + tile.n * line_width::<f64>())?;
    wide.fill(0.0);
    let (is_column, sums) = wide.split_at_mut(tile.width);
    is_column[..tile.width - tile.padding].fill(1.0);
    add_kept(tile.arch, tile, [low, high], is_column, sums, totals);
    Ok(())
}

vectorised! {
    /// Writes three rows to `out`: each column's value at `rank`, how many values equal it, and how
    /// many of those are `kept`.
    fn describe_cut<'a, T>(
        v, tile: Tile<'a, T>, sorted: &'a [T], rank: usize, kept: Range<usize>, out: &'a mut [T],
    ) -> () {
        let (sorted, out) = (v.view(sorted), v.view_mut(out));
        let (zero, one) = (v.zero(), v.splat(T::one()));
        let from = v.splat(T::narrow(kept.start as f64));
        let to = v.splat(T::narrow(kept.end as f64));
        let width = out.len() / 3;
        for (c, column) in sorted.chunks_exact(sorted.len() / width).enumerate() {
            // The values that equal the cut have the ranks from `first` to before `end`.
            let (cut, mut first, mut end) = (column[rank], zero, zero);
            for &value in &column[..tile.n] {
                first = v.add(first, v.if_less((value, cut), one, zero));
                end = v.add(end, v.if_less((cut, value), zero, one));
            }
            out[c] = cut;
            out[width + c] = v.sub(end, first);
            out[2 * width + c] = v.sub(v.min(end, to), v.max(first, from));
        }
    }
}

vectorised! {
    /// `sums` has a vector of zeros for each row. `is_column` is 1, or 0 for padding.
    fn add_kept<'a, T>(
        v,
        tile: Tile<'a, T>,
        cuts: [&'a [T]; 2],
        is_column: &'a [f64],
        sums: &'a mut [f64],
        totals: &'a mut [Magnitude],
    ) -> () {
        let v = v.wide();
        let (is_column, sums) = (v.view(is_column), &mut v.view_mut(sums)[..tile.n]);
        let ([lower, upper], width, zero) = (cuts, is_column.len(), v.zero());
        for (c, &whole) in is_column.iter().enumerate() {
            let (low, high) = (v.widened(lower, c), v.widened(upper, c));
            let (equal, kept) = (width + c, 2 * width + c);
            let at_low = v.mul(whole, v.div(v.widened(lower, kept), v.widened(lower, equal)));
            let at_high = v.mul(whole, v.div(v.widened(upper, kept), v.widened(upper, equal)));
            for (i, sum) in sums.iter_mut().enumerate() {
                let value = v.widened(tile.row(i), c);
                let from_high = v.if_less((high, value), zero, at_high);
                let above = v.if_less((value, high), whole, from_high);
                let part = v.if_less((low, value), above, v.if_less((value, low), zero, at_low));
                *sum = v.add(*sum, part);
            }
        }
        for (total, &sum) in totals.iter_mut().zip(&*sums) {
            *total += Magnitude::new(v.total(sum));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::back_ends::back_ends;

    #[test]
    fn every_back_end_splits_equal_values_at_both_cuts() {
        // Of the ranks 1 to 4, the three 1s have two, and the two 9s have one.
        let rows = [9.0_f32, 1.0, 5.0, 1.0, 9.0, 1.0].map(|value| [value; 32]);
        let rows = rows.each_ref().map(|row| &row[..]);
        for arch in back_ends() {
            let (mut tile, mut totals) = (Tile::borrowed(arch, &rows, 0, 32), [Magnitude::ZERO; 6]);
            tile.padding = 2;
            count(tile, 1..5, &mut totals, &mut Buffer::default()).unwrap();
            for (total, expected) in totals.iter().zip([15.0, 20.0, 30.0, 20.0, 15.0, 20.0]) {
                assert!((total.to_f64() - expected).abs() < 1e-13, "{arch:?}");
            }
        }
    }
}
