//! The products of all pairs of a few rows, within one tile.
//!
//! Each row is read many times, so it should come from the first-level cache, and a tile does not
//! fit there. So the rows are centred and multiplied a strip of a few lines at a time. Between
//! strips each product waits as a vector, and its lanes are added only at the end of the tile.

use std::ops::Range;

use pulp::Simd;

use super::centre::Centred;
use super::scratch::Buffer;
use super::tile::line_width;
use super::upcoming::{Fetch, Upcoming};
use crate::error::Error;
use crate::floats::{LINE, Real, Vectors, vectorised};
use crate::passes::entries_before;

/// With more rows, the waiting products crowd the strip out of the cache.
pub(super) const MOST_ROWS: usize = 45;

/// The lines of each row in a strip.
const LINES: usize = 8;

/// The rows on each side of a block of products that is summed in 16 registers, and in 32.
const SMALL_BLOCK: usize = 3;
const LARGE_BLOCK: usize = 5;

/// For each row in turn, its products in the type `U` with the rows up to and including itself.
/// The row that is `left_out` has none.
pub(super) fn products<'b, T: Real, U: Real>(
    centred: Centred<T>,
    left_out: Option<usize>,
    buffer: &'b mut Buffer,
) -> Result<&'b [U], Error> {
    let tile = centred.tile;
    let n = tile.n - usize::from(left_out.is_some());
    let (stride, gap) = (LINES * line_width::<U>(), left_out.unwrap_or(n));
    let write = |columns: Range<usize>, strip: &mut [U]| {
        let (before, after) = strip.split_at_mut(gap * stride);
        centred.write(0, columns.clone(), before, stride);
        centred.write(tile.n.min(gap + 1), columns, after, stride);
    };
    let rows = Multiplied { n, width: tile.width, upcoming: tile.upcoming };
    let [for_strip, for_sums, for_totals] = rows.room::<U>();
    let all = buffer.take(for_strip + for_sums + for_totals)?;
    let (room, totals) = all.split_at_mut(for_strip + for_sums);
    let (strip, sums) = room.split_at_mut(for_strip);
    multiply(tile.arch, rows, &write, strip, sums, totals);
    Ok(totals)
}

/// The shape of what is multiplied.
#[derive(Clone, Copy)]
struct Multiplied<'a> {
    n: usize,
    width: usize,
    upcoming: Upcoming<'a>,
}

/// Writes some columns of the rows to a strip.
type Write<'a, T> = dyn Fn(Range<usize>, &mut [T]) + 'a;

vectorised! {
    fn multiply<'a, T>(
        v,
        rows: Multiplied<'a>,
        write: &'a Write<'a, T>,
        strip: &'a mut [T],
        sums: &'a mut [T],
        totals: &'a mut [T],
    ) -> () {
        if const { S::REGISTER_COUNT < 32 } {
            Blocks::<T, S, SMALL_BLOCK>(v).multiply(rows, write, strip, sums, totals)
        } else {
            Blocks::<T, S, LARGE_BLOCK>(v).multiply(rows, write, strip, sums, totals)
        }
    }
}

/// Covers the table of products with blocks of `B` × `B`, row after row up to the diagonal.
#[derive(Clone, Copy)]
struct Blocks<T, S, const B: usize>(Vectors<T, S>);

impl<T: Real, S: Simd, const B: usize> Blocks<T, S, B> {
    /// The vectors of a row in a strip.
    const STRIDE: usize = LINES * LINE / size_of::<T::Vector<S>>();

    #[inline(always)]
    fn multiply(
        self,
        rows: Multiplied,
        write: &Write<T>,
        strip: &mut [T],
        sums: &mut [T],
        totals: &mut [T],
    ) {
        let (v, stride, bands) = (self.0, LINES * line_width::<T>(), rows.n.div_ceil(B));
        let lanes = stride / Self::STRIDE;
        let strip = &mut strip[..bands * B * stride];
        strip[rows.n * stride..].fill(T::zero());
        let sums = v.view_mut(sums).as_chunks_mut::<B>().0.as_chunks_mut::<B>().0;
        let sums = &mut sums[..entries_before(bands + 1)];
        let fetches = rows.shares(sums.len(), rows.width / lanes);

        for first in (0..rows.width).step_by(stride) {
            let columns = first..rows.width.min(first + stride);
            write(columns.clone(), &mut strip[..rows.n * stride]);
            let vectors = columns.start / lanes..columns.end / lanes;
            let all = v.view(strip).chunks_exact(B * Self::STRIDE);
            let mut blocks = sums.iter_mut().zip(&fetches);
            for (band, left) in all.clone().enumerate() {
                for (right, (sums, fetch)) in all.clone().take(band).zip(blocks.by_ref()) {
                    self.add::<false>([left, right], vectors.clone(), *fetch, sums);
                }
                if let Some((sums, fetch)) = blocks.next() {
                    self.add::<true>([left, left], vectors.clone(), *fetch, sums);
                }
            }
        }
        for i in 0..rows.n {
            let own = totals[entries_before(i + 1)..][..=i].chunks_mut(B);
            for (totals, block) in own.zip(&sums[entries_before(i / B + 1)..]) {
                for (total, &sum) in totals.iter_mut().zip(&block[i % B]) {
                    *total = v.total(sum);
                }
            }
        }
    }

    /// Adds the products of two bands of a strip, which has these `vectors` of its tile, to `kept`.
    #[inline(always)]
    fn add<const IS_DIAGONAL: bool>(
        self,
        [left, right]: [&[T::Vector<S>]; 2],
        vectors: Range<usize>,
        fetch: Fetch<2>,
        kept: &mut [[T::Vector<S>; B]; B],
    ) {
        let (v, mut sums) = (self.0, [[self.0.zero(); B]; B]);
        if vectors.start > 0 {
            for i in 0..B {
                for j in 0..B {
                    sums[i][j] = kept[i][j];
                }
            }
        }
        let (left, right) = (&left[..B * Self::STRIDE], &right[..B * Self::STRIDE]);
        for c in 0..vectors.len().min(Self::STRIDE) {
            fetch.all(vectors.start + c);
            for i in 0..B {
                for j in 0..B {
                    if !IS_DIAGONAL || j <= i {
                        let (a, b) = (left[i * Self::STRIDE + c], right[j * Self::STRIDE + c]);
                        sums[i][j] = v.mul_add(a, b, sums[i][j]);
                    }
                }
            }
        }
        for i in 0..B {
            for j in 0..B {
                if !IS_DIAGONAL || j <= i {
                    kept[i][j] = sums[i][j];
                }
            }
        }
    }
}

impl Multiplied<'_> {
    /// How many values a strip takes, how many the waiting products, and how many the result.
    fn room<T>(&self) -> [usize; 3] {
        // Rows of zeros fill up the last blocks.
        let (padded, line) = (self.n + LARGE_BLOCK - 1, line_width::<T>());
        let products = entries_before(padded + LARGE_BLOCK);
        [padded * LINES * line, products * line, entries_before(self.n + 1)]
    }

    /// Shares out the rows to fetch among the `blocks`, at most two each, for so many `turns`.
    fn shares(&self, blocks: usize, turns: usize) -> Vec<Fetch<2>> {
        let (upcoming, mut unfetched) = (self.upcoming.line_by_line(), 0);
        let share = |done: usize| {
            let due = (done * upcoming.n()).div_ceil(blocks).min(unfetched + 2);
            match std::mem::replace(&mut unfetched, due) {
                first if first == due => Fetch::NOTHING,
                first => upcoming.rows([first, due - 1], turns),
            }
        };
        (1..=blocks).map(share).collect()
    }
}

#[cfg(test)]
mod tests {
    use pulp::Scalar;

    use super::*;

    /// A processor uses only one size of block, so this tries both without vectors.
    fn check<const B: usize>(n: usize) {
        let (width, stride) = (152, LINES * line_width::<f64>());
        let value = |i: usize, column: usize| ((i + 2) * (column + 3) % 17) as f64;
        let write = |columns: Range<usize>, strip: &mut [f64]| {
            for (i, row) in strip.chunks_mut(stride).enumerate() {
                row.iter_mut().zip(columns.clone()).for_each(|(own, c)| *own = value(i, c));
            }
        };
        let rows = Multiplied { n, width, upcoming: Upcoming::default() };
        let [mut strip, mut sums, mut totals] = rows.room::<f64>().map(|size| vec![f64::NAN; size]);
        let blocks = Blocks::<f64, Scalar, B>(Vectors::new(Scalar::new()));
        blocks.multiply(rows, &write, &mut strip, &mut sums, &mut totals);
        let product = |i, j| (0..width).map(|c| value(i, c) * value(j, c)).sum::<f64>();
        assert!((0..n).flat_map(|i| (0..=i).map(move |j| product(i, j))).eq(totals), "n={n}");
    }

    #[test]
    fn blocks_of_both_sizes_give_every_product() {
        (1..=MOST_ROWS).for_each(check::<SMALL_BLOCK>);
        (1..=MOST_ROWS).for_each(check::<LARGE_BLOCK>);
    }
}
