//! The coordinate-wise mean of the middle values, with one column in each vector lane.

use std::ops::Range;

use pulp::Simd;

use super::Fault;
use super::columns::Columns;
use super::distance::move_and_measure;
use super::scratch::Buffer;
use super::simd::{Vectors, vectorised};
use super::source::{Pass, Source};
use super::tile::Tile;
use crate::magnitude::Magnitude;
use crate::real::{Real, headroom};

/// Up to this many rows a network, at n log² n, beats selecting column by column.
const MAX_NETWORK_ROWS: usize = 8192;

/// Drops a number of values from each end of every column, and averages the rest.
pub(crate) struct Trim {
    trimmed: usize,
    columns: Option<Columns>,
}

impl Trim {
    pub(crate) fn new<T: Real>(source: &Source<T>, trimmed: usize) -> Self {
        let n = source.n();
        Self { trimmed, columns: (n <= MAX_NETWORK_ROWS).then(|| Columns::new(n)) }
    }

    pub(crate) fn pass(&self) -> Pass {
        self.columns.map_or(Pass::WIDE, Columns::pass)
    }

    pub(crate) fn run<T: Real>(&self, source: &Source<T>, out: &mut [T]) -> Result<(), Fault> {
        source.fill(self.pass(), out, |tile, out, buffer| self.tile(tile, out, buffer))
    }

    /// Also returns each row's distance to the result.
    pub(crate) fn run_and_measure<T: Real>(
        &self,
        source: &Source<T>,
        out: &mut [T],
    ) -> Result<Vec<Magnitude>, Fault> {
        move_and_measure(source, self.pass(), out, |tile, out, buffer| self.tile(tile, out, buffer))
    }

    pub(crate) fn tile<T: Real>(
        &self,
        tile: Tile<T>,
        out: &mut [T],
        buffer: &mut Buffer,
    ) -> Result<(), Fault> {
        let Some(columns) = self.columns else {
            return select_columns(tile, self.trimmed, out, buffer.take(tile.n)?);
        };
        let (length, kept) = (columns.length(), self.trimmed..tile.n - self.trimmed);
        // The last merge costs more than picking out the kept values without it.
        let sorted = columns.sort(tile, length / 2, buffer)?;
        if columns.is_one_block() {
            average_sorted(tile.arch, sorted, length, kept, out);
        } else {
            average_halves(tile.arch, sorted, length, kept, out);
        }
        Ok(())
    }
}

vectorised! {
    fn average_sorted<'a, T>(
        v, columns: &'a [T], length: usize, kept: Range<usize>, out: &'a mut [T],
    ) -> () {
        for (column, out) in v.view(columns).chunks_exact(length).zip(v.view_mut(out)) {
            *out = average(v, &column[kept.clone()]);
        }
    }
}

/// The mean of sorted values.
#[inline(always)]
fn average<T: Real, S: Simd>(v: Vectors<T, S>, values: &[T::Vector<S>]) -> T::Vector<S> {
    let scale = headroom(values.len());
    let mut sum = v.zero();
    for &value in values {
        sum = v.mul_add(value, v.splat(T::narrow(scale)), sum);
    }
    let mean = v.div(sum, v.splat(T::narrow(values.len() as f64 * scale)));
    // The clamp undoes rounding past the ends, so equal values give exactly that value.
    v.min(v.max(mean, values[0]), values[values.len() - 1])
}

vectorised! {
    /// Averages the ranks `kept` of columns whose halves are sorted.
    fn average_halves<'a, T>(
        v, columns: &'a [T], length: usize, kept: Range<usize>, out: &'a mut [T],
    ) -> () {
        let scale = headroom(2 * kept.len());
        let (zero, one, down) = (v.zero(), v.splat(T::one()), v.splat(T::narrow(scale)));
        let [count, end] = [kept.len(), kept.end].map(|count| T::narrow(count as f64));
        for (column, out) in v.view(columns).chunks_exact(length).zip(v.view_mut(out)) {
            let low = at_rank(v, column, kept.start);
            let high = if kept.len() == 1 { low } else { at_rank(v, column, kept.end - 1) };
            if kept.len() <= 2 {
                *out = average(v, &[low, high]);
                continue;
            }
            // Values are summed as their excess over the lowest kept one, so lower ones add nothing.
            let offset = v.sub(zero, v.mul(low, down));
            let (mut sums, mut below) = ([zero; 2], [zero; 2]);
            for pair in column.as_chunks::<2>().0 {
                for k in 0..2 {
                    let excess = v.mul_add(v.max(pair[k], low), down, offset);
                    sums[k] = v.add(sums[k], v.if_less((pair[k], high), excess, zero));
                    below[k] = v.add(below[k], v.if_less((pair[k], high), one, zero));
                }
            }
            let at_high = v.sub(v.splat(end), v.add(below[0], below[1]));
            let sum = v.mul_add(at_high, v.mul_add(high, down, offset), v.add(sums[0], sums[1]));
            let mean = v.div(v.sub(v.div(sum, v.splat(count)), offset), down);
            *out = v.min(v.max(mean, low), high);
        }
    }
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
