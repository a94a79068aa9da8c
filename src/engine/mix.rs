//! Replacing each row by the mean of a group of rows.

use std::collections::BTreeMap;

use pulp::Simd;

use super::scratch::Buffer;
use super::shared_sums::{GroupPart, PANEL, Panel, TERMS, panels};
use super::tile::{Tile, line_width, stride};
use crate::error::Error;
use crate::floats::{LINE, Real, Vectors, headroom, vectorised};
use crate::memory;

/// The lines of each row that are mixed at a time, at most.
const STRIP: usize = 4;

/// A plan for averaging groups of rows.
///
/// Equal groups are averaged once, and partial sums are shared. Nothing is ever subtracted, so a
/// huge row outside a group cannot disturb it.
pub(super) struct Mix {
    panels: Vec<Panel>,
    /// The number of rows in each distinct group. Only the last may be smaller than the first.
    sizes: Vec<usize>,
    /// The distinct group of each output row.
    slots: Vec<usize>,
}

impl Mix {
    /// Each run of `size` in `groups` lists the ascending indices of one group, among `n` input rows
    /// of `d` values.
    pub(super) fn new(groups: &[usize], size: usize, n: usize, d: usize) -> Result<Self, Error> {
        let (mut distinct, mut known) = (Vec::new(), BTreeMap::new());
        // The search for equal groups is worth its time only if there are enough to overlap.
        let slots = if groups.len() <= n {
            distinct = memory::collect(groups.chunks(size))?;
            memory::collect(0..distinct.len())?
        } else {
            memory::collect(groups.chunks(size).map(|group| {
                *known.entry(group).or_insert_with(|| {
                    distinct.push(group);
                    distinct.len() - 1
                })
            }))?
        };
        let sizes = memory::collect(distinct.iter().map(|group| group.len()))?;
        Ok(Self { panels: panels(&distinct, n, d)?, sizes, slots })
    }

    /// The number of output rows.
    pub(super) fn rows(&self) -> usize {
        self.slots.len()
    }

    /// Shares out the weight of each output row among the members of its group.
    pub(super) fn spread(&self, weights: &[f64], members: &mut [f64]) -> Result<(), Error> {
        let mut each = memory::filled(0.0, self.sizes.len())?;
        for (&group, weight) in self.slots.iter().zip(weights) {
            each[group] += weight / self.sizes[group] as f64;
        }
        for (panel, members) in self.panels.iter().zip(members.chunks_mut(PANEL)) {
            let mut terms = [0.0; TERMS];
            for GroupPart { group, terms: own, .. } in &panel.parts {
                let own = &panel.terms[own.start as usize..own.end as usize];
                own.iter().for_each(|&term| terms[usize::from(term)] += each[*group]);
            }
            for (index, &(a, b)) in panel.partial_sums.iter().enumerate().rev() {
                terms[usize::from(a)] += terms[PANEL + index];
                terms[usize::from(b)] += terms[PANEL + index];
            }
            members.copy_from_slice(&terms[..members.len()]);
        }
        Ok(())
    }

    pub(super) fn apply<'a, T: Real>(
        &'a self,
        tile: Tile<T>,
        buffer: &'a mut Buffer,
    ) -> Result<Tile<'a, T>, Error> {
        let size = self.sizes.len() * stride::<T>(tile.width);
        let table = (TERMS + self.sizes.len()) * STRIP * line_width::<T>();
        let (values, table) = buffer.take(size + table)?.split_at_mut(size);
        mix_tile(tile.arch, self, tile, table, values);
        Ok(Tile::packed(tile.arch, values, tile.width, Some(&self.slots)))
    }
}

vectorised! {
    fn mix_tile<'a, T>(
        v, mix: &'a Mix, tile: Tile<'a, T>, table: &'a mut [T], values: &'a mut [T],
    ) -> () {
        let (table, values) = (v.view_mut(table), v.view_mut(values));
        let (count, room) = (v.view(tile.row(0)).len(), headroom(mix.sizes[0]));
        let last = mix.sizes.len() - 1;
        let inverses = [mix.sizes[0], mix.sizes[last]].map(|size| inverse(size as f64 * room));
        let strips = Strips { v, mix, tile, count, scale: T::narrow(room), inverses };
        let whole = match const { size_of::<T::Vector<S>>() == LINE } {
            true => strips.mix_whole::<STRIP>(table, values),
            false => strips.mix_whole::<{ 2 * STRIP }>(table, values),
        };
        for first in whole..count {
            strips.mix::<1>(first, table.as_chunks_mut().0, values);
        }
    }
}

/// 1/`divisor` as the sum of two values.
///
/// A division would take longer than all the additions. The product with this inverse has twice the
/// digits that are needed, and so rounds to the same quotient. That cannot overflow, since rounding
/// never takes a sum of k values above k times the largest.
fn inverse<T: Real>(divisor: f64) -> [T; 2] {
    let high = T::narrow(1.0 / divisor);
    [high, T::narrow(high.widen().mul_add(-divisor, 1.0) / divisor)]
}

/// What the strips of one tile share.
struct Strips<'a, T, S> {
    v: Vectors<T, S>,
    mix: &'a Mix,
    tile: Tile<'a, T>,
    /// The vectors in a row.
    count: usize,
    /// What the rows are multiplied by, so that no sum overflows.
    scale: T,
    /// What turns a sum into a mean: for any group but the last, and for that.
    inverses: [[T; 2]; 2],
}

impl<T: Real, S: Simd> Strips<'_, T, S> {
    /// Mixes all whole strips of `K` vectors, and returns where they end.
    #[inline(always)]
    fn mix_whole<const K: usize>(
        &self,
        table: &mut [T::Vector<S>],
        values: &mut [T::Vector<S>],
    ) -> usize {
        let whole = self.count - self.count % K;
        for first in (0..whole).step_by(K) {
            self.mix::<K>(first, table.as_chunks_mut().0, values);
        }
        whole
    }

    /// Mixes `K` vectors of each row, from vector `first` on, with a `table` for the terms and for
    /// the groups' sums so far.
    #[inline(always)]
    fn mix<const K: usize>(
        &self,
        first: usize,
        table: &mut [[T::Vector<S>; K]],
        values: &mut [T::Vector<S>],
    ) {
        let Self { v, mix, ref tile, count, .. } = *self;
        let (table, totals) = table.split_at_mut(TERMS);
        let upcoming = tile.upcoming.in_groups_of(PANEL).line_by_line();
        let fetch = |row| upcoming.rows([row], count).one(0, first, size_of::<[T::Vector<S>; K]>());
        let stride = stride::<T>(tile.width) * size_of::<T>() / size_of::<T::Vector<S>>();
        for (index, panel) in mix.panels.iter().enumerate() {
            let mut rows = index * PANEL..tile.n.min((index + 1) * PANEL);
            for (i, term) in rows.clone().zip(&mut *table) {
                let row = &v.view(tile.row(i))[first..][..K];
                for k in 0..K {
                    term[k] = v.mul(row[k], v.splat(self.scale));
                }
            }
            for (term, &(a, b)) in (PANEL..TERMS).zip(&panel.partial_sums) {
                table[term] = add(v, table[usize::from(a) % TERMS], &table[usize::from(b) % TERMS]);
            }
            for part in &panel.parts {
                // Each part fetches a row, so that memory is busy all the while.
                if let Some(row) = rows.next() {
                    fetch(row);
                }
                let mut sums = if part.is_first { [v.zero(); K] } else { totals[part.group] };
                for &term in &panel.terms[part.terms.start as usize..part.terms.end as usize] {
                    sums = add(v, sums, &table[usize::from(term) % TERMS]);
                }
                if !part.is_last {
                    totals[part.group] = sums;
                    continue;
                }
                let [high, low] = self.inverses[usize::from(part.group + 1 == mix.sizes.len())];
                let target = &mut values[part.group * stride + first..][..K];
                for k in 0..K {
                    let small = v.mul(sums[k], v.splat(low));
                    target[k] = v.mul_add_rounded_once(sums[k], v.splat(high), small);
                }
            }
            rows.for_each(fetch);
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
