//! The part of each column's mass that lies between two cuts: its mean, and each row's share in it.
//!
//! Sorting would part the values from their rows' masses. So the sorted column only serves to find
//! the two values at the cuts, by bisection. Each row is then compared with those two. All of it is
//! done in `f64`, in which sums of masses are exact.

use pulp::Simd;

use super::columns::Columns;
use super::scratch::Buffer;
use super::tile::{Tile, line_width, stride};
use crate::floats::{Real, Vectors, vectorised};
use crate::passes::Fault;

/// The masses of the rows, and the stretch of their running sum that is kept.
#[derive(Clone, Copy)]
pub(super) struct Cuts<'a> {
    pub(super) masses: &'a [f64],
    pub(super) from: f64,
    pub(super) to: f64,
}

impl<'a> Cuts<'a> {
    /// Cuts the mass `cut` from either end.
    pub(super) fn at_both_ends(masses: &'a [f64], cut: f64) -> Self {
        Self { masses, from: cut, to: masses.iter().sum::<f64>() - cut }
    }

    /// Writes the weighted mean of what each column keeps.
    pub(super) fn mean<T: Real>(
        self,
        tile: Tile<T>,
        out: &mut [T],
        buffer: &mut Buffer,
    ) -> Result<(), Fault> {
        let [copy, work] = buffer.split();
        let (_, means) = self.shares(tile.widen(copy)?, work)?;
        out.iter_mut().zip(means).for_each(|(out, &mean)| *out = T::narrow(mean));
        Ok(())
    }

    /// Each row's share in what each column keeps, and the columns' means. Equal values are kept in
    /// equal parts.
    pub(super) fn shares<'b>(
        self,
        tile: Tile<f64>,
        buffer: &'b mut Buffer,
    ) -> Result<(Tile<'b, f64>, &'b [f64]), Fault> {
        let ([sorted, results], columns) = (buffer.split(), Columns::new(tile.n));
        let sorted = columns.sort(tile, columns.length(), sorted)?;
        let size = tile.n * stride::<f64>(tile.width);
        let results = results.take(size + tile.width + 2 * tile.n * line_width::<f64>())?;
        let (shares, rest) = results.split_at_mut(size);
        let (means, spare) = rest.split_at_mut(tile.width);
        share_out(tile.arch, self, tile, sorted, shares, means, spare);
        Ok((Tile::packed(tile.arch, shares, tile.width, None), means))
    }
}

vectorised! {
    fn share_out<'a, T>(
        v,
        cuts: Cuts<'a>,
        tile: Tile<'a, T>,
        sorted: &'a mut [T],
        shares: &'a mut [T],
        means: &'a mut [T],
        spare: &'a mut [T],
    ) -> () {
        let (n, means, zero) = (tile.n, v.view_mut(means), v.zero());
        let length = v.view(sorted).len() / means.len();
        let stride = v.view(shares).len() / n;
        let (shares, (values, copy)) = (v.view_mut(shares), v.view_mut(spare).split_at_mut(n));
        let (from, to) = (v.splat(T::narrow(cuts.from)), v.splat(T::narrow(cuts.to)));
        let (one, kept) = (v.splat(T::one()), v.sub(to, from));
        for (c, sorted) in v.view_mut(sorted).chunks_exact_mut(length).enumerate() {
            for (i, value) in values.iter_mut().enumerate() {
                *value = v.view(tile.row(i))[c];
            }
            let column = Column { v, values, masses: cuts.masses };
            copy[..n].copy_from_slice(&sorted[..n]);
            let low = column.first_past(from, &mut sorted[..n]);
            // The sums are whole and `to` is in halves, so this finds the first that reaches it.
            let high = column.first_past(v.splat(T::narrow(cuts.to - 0.25)), &mut copy[..n]);

            // What one unit of mass at the lower cut, between the cuts, and at the upper one gets.
            let (below, up_to) = (column.mass_below(low), column.mass_up_to(low));
            let at_low = v.div(v.sub(v.min(up_to, to), from), v.mul(v.sub(up_to, below), kept));
            let (below, up_to) = (column.mass_below(high), column.mass_up_to(high));
            let at_high = v.div(v.sub(to, v.max(below, from)), v.mul(v.sub(up_to, below), kept));
            let (between, mut mean) = (v.div(one, kept), zero);
            for (i, (&value, &mass)) in values.iter().zip(cuts.masses).enumerate() {
                let upper = v.if_less((value, high), between, v.if_less((high, value), zero, at_high));
                let unit = v.if_less((low, value), upper, v.if_less((value, low), zero, at_low));
                let share = v.mul(unit, v.splat(T::narrow(mass)));
                shares[i * stride + c] = share;
                mean = v.mul_add(share, value, mean);
            }
            // The clamp undoes rounding past the ends, so equal values give exactly that value.
            means[c] = v.min(v.max(mean, low), high);
        }
    }
}

/// One column in each lane, in the order of the rows.
struct Column<'a, T: Real, S: Simd> {
    v: Vectors<T, S>,
    values: &'a [T::Vector<S>],
    masses: &'a [f64],
}

impl<T: Real, S: Simd> Column<'_, T, S> {
    #[inline(always)]
    fn mass_below(&self, limit: T::Vector<S>) -> T::Vector<S> {
        let (v, mut sum) = (self.v, self.v.zero());
        for (&value, &mass) in self.values.iter().zip(self.masses) {
            sum = v.add(sum, v.if_less((value, limit), v.splat(T::narrow(mass)), v.zero()));
        }
        sum
    }

    #[inline(always)]
    fn mass_up_to(&self, limit: T::Vector<S>) -> T::Vector<S> {
        let (v, mut sum) = (self.v, self.v.zero());
        for (&value, &mass) in self.values.iter().zip(self.masses) {
            sum = v.add(sum, v.if_less((limit, value), v.zero(), v.splat(T::narrow(mass))));
        }
        sum
    }

    /// The least value up to which there is more than this `mass`. Each step moves the half of the
    /// `sorted` values that holds it to the front, since the lanes cannot look in different places.
    #[inline(always)]
    fn first_past(&self, mass: T::Vector<S>, sorted: &mut [T::Vector<S>]) -> T::Vector<S> {
        let mut length = sorted.len();
        while length > 1 {
            let half = length / 2;
            let reached = self.mass_up_to(sorted[half - 1]);
            length -= half;
            for k in 0..length {
                sorted[k] = self.v.if_less((mass, reached), sorted[k], sorted[k + half]);
            }
        }
        sorted[0]
    }
}
