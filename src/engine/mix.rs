//! Replacing each row by the mean of a group of rows.

use std::collections::BTreeMap;

use pulp::Simd;

use super::scratch::Buffer;
use super::simd::{Vectors, vectorised};
use super::tile::{Tile, line_width, stride};
use crate::real::{Real, headroom};

/// Sums within each run of this many consecutive rows are shared between the groups.
const RUN: usize = 3;

/// The vectors of each row that are mixed at a time.
const STRIP: usize = 4;

/// A plan for averaging groups of rows.
///
/// Equal groups are averaged once, and partial sums are shared. Nothing is ever subtracted, so a
/// huge row outside a group cannot disturb it.
#[derive(Clone, Default)]
pub struct Mix {
    /// The number of rows in each distinct group.
    sizes: Vec<usize>,
    /// Terms 0..n are the rows. Each pair here makes one more term, the sum of two earlier ones.
    partial_sums: Vec<(usize, usize)>,
    /// The terms of each distinct group.
    terms: Vec<Vec<usize>>,
    /// The distinct group of each output row.
    slots: Vec<usize>,
}

impl Mix {
    /// `groups` lists, for each output row, the ascending indices among `n` input rows. None is
    /// larger than the first.
    pub(crate) fn new(groups: &[Vec<usize>], n: usize) -> Self {
        let mut mix = Self::default();
        let mut distinct: BTreeMap<&[usize], usize> = BTreeMap::new();
        // For each run, the term of each set of its rows, by bit mask.
        let mut known = vec![[None; 1 << RUN]; n.div_ceil(RUN)];
        for group in groups {
            let slot = *distinct.entry(group).or_insert_with(|| {
                let runs = group.chunk_by(|a, b| a / RUN == b / RUN);
                let terms =
                    runs.map(|rows| mix.sum_of(rows, n, &mut known[rows[0] / RUN])).collect();
                mix.terms.push(terms);
                mix.sizes.push(group.len());
                mix.terms.len() - 1
            });
            mix.slots.push(slot);
        }
        mix
    }

    /// The term that is the sum of `rows`, which lie in one run.
    fn sum_of(&mut self, rows: &[usize], n: usize, known: &mut [Option<usize>]) -> usize {
        let (mut term, mut mask) = (rows[0], 1 << (rows[0] % RUN));
        for &row in &rows[1..] {
            mask |= 1 << (row % RUN);
            term = *known[mask].get_or_insert_with(|| {
                self.partial_sums.push((term, row));
                n + self.partial_sums.len() - 1
            });
        }
        term
    }

    pub(super) fn n(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn apply<'a, T: Real>(
        &'a self,
        tile: Tile<T>,
        buffer: &'a mut Buffer,
    ) -> Tile<'a, T> {
        let size = self.terms.len() * stride::<T>(tile.width);
        let table = (tile.n + self.partial_sums.len()) * STRIP * line_width::<T>();
        let (values, table) = buffer.take(size + table).split_at_mut(size);
        mix_tile(tile.arch, self, tile, table, values);
        Tile::packed(tile.arch, values, tile.width, Some(&self.slots))
    }
}

vectorised! {
    fn mix_tile<'a, T>(
        v, mix: &'a Mix, tile: Tile<'a, T>, table: &'a mut [T], values: &'a mut [T],
    ) -> () {
        let table = v.view_mut(table);
        let count = v.view(tile.row(0)).len();
        let whole = count - count % STRIP;
        for first in (0..whole).step_by(STRIP) {
            mix_strip::<T, S, STRIP>(v, mix, &tile, first, table.as_chunks_mut().0, values);
        }
        for first in whole..count {
            mix_strip::<T, S, 1>(v, mix, &tile, first, table.as_chunks_mut().0, values);
        }
    }
}

/// Mixes `K` vectors of each row, from vector `first` on, with a `table` for the terms.
#[inline(always)]
fn mix_strip<T: Real, S: Simd, const K: usize>(
    v: Vectors<T, S>,
    mix: &Mix,
    tile: &Tile<T>,
    first: usize,
    table: &mut [[T::Vector<S>; K]],
    values: &mut [T],
) {
    let room = headroom(mix.sizes[0]);
    let scale = v.splat(T::narrow(room));
    let (least, largest) = (v.splat(T::min_value()), v.splat(T::max_value()));
    for (i, term) in table[..tile.n].iter_mut().enumerate() {
        let row = &v.view(tile.row(i))[first..][..K];
        for k in 0..K {
            term[k] = v.mul(row[k], scale);
        }
    }
    for (index, &(a, b)) in mix.partial_sums.iter().enumerate() {
        table[tile.n + index] = add(v, table[a], &table[b]);
    }
    let targets = values.chunks_exact_mut(stride::<T>(tile.width));
    for ((terms, &size), target) in mix.terms.iter().zip(&mix.sizes).zip(targets) {
        let divisor = v.splat(T::narrow(size as f64 * room));
        let mut sums = [v.zero(); K];
        for &term in terms {
            sums = add(v, sums, &table[term]);
        }
        let target = &mut v.view_mut(target)[first..][..K];
        for k in 0..K {
            let mean = v.min(v.max(v.div(sums[k], divisor), least), largest);
            // The clamp would hide a sum that is not finite; zero times that is NaN.
            target[k] = v.mul_add(sums[k], v.zero(), mean);
        }
    }
}

#[inline(always)]
fn add<T: Real, S: Simd, const K: usize>(
    v: Vectors<T, S>,
    mut sums: [T::Vector<S>; K],
    terms: &[T::Vector<S>; K],
) -> [T::Vector<S>; K] {
    for k in 0..K {
        sums[k] = v.add(sums[k], terms[k]);
    }
    sums
}
