//! Replacing each row by the mean of a group of rows.
//!
//! The groups of `nnm` overlap heavily, so sums are shared between them. The rows are cut into
//! panels that fit the cache, and each panel into runs of three rows. Every subset of a run that
//! some group needs is summed once, and is called a term. A group then adds one term for each run,
//! in place of up to three rows.

use std::collections::BTreeMap;
use std::ops::Range;

use pulp::Simd;

use super::scratch::Buffer;
use super::tile::{Tile, line_width, stride};
use crate::error::Error;
use crate::floats::{Real, Vectors, headroom, vectorised};
use crate::memory;

/// Sums within each run of this many consecutive rows are shared between the groups.
const RUN: usize = 3;

/// The rows whose shared sums are in the first-level cache at a time.
const PANEL: usize = 9 * RUN;

/// Room for the sums that a panel shares, its rows included. With a power of two, taking the
/// remainder of an index is cheaper than checking it.
const TERMS: usize = (PANEL / RUN * ((1 << RUN) - 1)).next_power_of_two();

/// The vectors of each row that are mixed at a time.
const STRIP: usize = 4;

/// A plan for averaging groups of rows.
///
/// Equal groups are averaged once, and partial sums are shared. Nothing is ever subtracted, so a
/// huge row outside a group cannot disturb it.
pub(super) struct Mix {
    panels: Vec<Panel>,
    /// The number of rows in each distinct group.
    sizes: Vec<usize>,
    /// The distinct group of each output row.
    slots: Vec<usize>,
}

#[derive(Clone, Default)]
struct Panel {
    /// Terms below [`PANEL`] are rows. Each pair here makes one more, the sum of two earlier ones.
    partial_sums: Vec<(u8, u8)>,
    /// For each run, the term of each set of its rows, by bit mask.
    known: [[Option<u8>; 1 << RUN]; PANEL / RUN],
    parts: Vec<GroupPart>,
    terms: Vec<u8>,
}

/// The terms that one group takes from a panel, and whether that is its first or its last panel.
#[derive(Clone)]
struct GroupPart {
    group: usize,
    terms: Range<u32>,
    is_first: bool,
    is_last: bool,
}

impl Mix {
    /// Each run of `size` in `groups` lists the ascending indices, among `n` input rows, of one
    /// group.
    pub(super) fn new(groups: &[usize], size: usize, n: usize) -> Result<Self, Error> {
        // The search for equal groups is worth its time only if there are enough to overlap.
        if groups.len() <= n {
            return Self::of_distinct(groups.chunks(size), n);
        }
        let (mut known, mut distinct) = (BTreeMap::new(), Vec::new());
        let slot = |group| {
            *known.entry(group).or_insert_with(|| {
                distinct.push(group);
                distinct.len() - 1
            })
        };
        let slots = groups.chunks(size).map(slot).collect();
        Ok(Self { slots, ..Self::of_distinct(distinct.into_iter(), n)? })
    }

    /// Averages every one of the `groups`, of which only the last may be smaller than the first.
    fn of_distinct<'g>(
        groups: impl Iterator<Item = &'g [usize]> + Clone,
        n: usize,
    ) -> Result<Self, Error> {
        let sizes = memory::collect(groups.clone().map(<[usize]>::len))?;
        let panels = memory::filled(Panel::default(), n.div_ceil(PANEL))?;
        let mut mix = Self { panels, slots: memory::collect(0..sizes.len())?, sizes };
        for (group, members) in groups.enumerate() {
            mix.add_group(group, members)?;
        }
        Ok(mix)
    }

    fn add_group(&mut self, group: usize, members: &[usize]) -> Result<(), Error> {
        for rows in members.chunk_by(|a, b| a / PANEL == b / PANEL) {
            let panel = &mut self.panels[rows[0] / PANEL];
            memory::reserve(&mut panel.partial_sums, TERMS - PANEL)?;
            let first = panel.terms.len() as u32;
            rows.chunk_by(|a, b| a / RUN == b / RUN).try_for_each(|rows| panel.add_term(rows))?;
            let (is_first, is_last) = (rows[0] == members[0], rows.last() == members.last());
            let terms = first..panel.terms.len() as u32;
            memory::push(&mut panel.parts, GroupPart { group, terms, is_first, is_last })?;
        }
        Ok(())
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

impl Panel {
    /// Lists the term that is the sum of `rows`, which lie in one run.
    fn add_term(&mut self, rows: &[usize]) -> Result<(), Error> {
        let known = &mut self.known[rows[0] % PANEL / RUN];
        let (mut term, mut mask) = ((rows[0] % PANEL) as u8, 1 << (rows[0] % RUN));
        for &row in &rows[1..] {
            mask |= 1 << (row % RUN);
            term = *known[mask].get_or_insert_with(|| {
                self.partial_sums.push((term, (row % PANEL) as u8));
                (PANEL + self.partial_sums.len() - 1) as u8
            });
        }
        memory::push(&mut self.terms, term)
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
        let whole = count - count % STRIP;
        for first in (0..whole).step_by(STRIP) {
            strips.mix::<STRIP>(first, table.as_chunks_mut().0, values);
        }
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
        let upcoming = tile.upcoming.in_groups_of(PANEL).part(first..first + K, count);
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
                rows.next().into_iter().for_each(|row| upcoming.fetch_row(row));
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
            rows.for_each(|row| upcoming.fetch_row(row));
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
