//! `tm`: the BR-FedBi paper's Trimmed Mean. It ranks the rows by their distance to the mean, drops
//! the f nearest and the f farthest, and averages the rest.
//!
//! It is not robust for f ≥ 2: attackers drag the mean half-way to themselves and so take the
//! middle ranks, as below. Of equally distant rows the lower index ranks first. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 1.0, -2.0, 20.0, 30.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "tm", 2)?, [20.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::Entry;
use super::definition::{Outcome, Part, RuleBody, RuleFacts};
use super::mean::Mean;
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::average::{sum_and_divide, write_mean};
use crate::engine::distance::add_distances_to;
use crate::engine::source::{Pass, Source};
use crate::engine::tile::Tile;
use crate::error::Error;
use crate::guarantee::Guarantee;
use crate::magnitude::{Magnitude, add_up};
use crate::memory;
use crate::real::Real;

pub(super) const ENTRY: Entry = Entry { name: "tm", build: |_| Ok(Part::rule(Tm)) };

struct Tm;

impl RuleFacts for Tm {
    fn text(&self) -> String {
        ENTRY.name.into()
    }

    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        if f == 1 { Ok(Guarantee::Unknown) } else { Mean.guarantee(n, f) }
    }
}

impl RuleBody for Tm {
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome {
        let (n, f) = (source.n(), context.f());
        let mut order = memory::collect(0..n)?;
        let empty = || memory::filled(Magnitude::ZERO, n);
        // In f64: a mean rounded to f32 would decide the ranks of tightly clustered rows.
        let parts = source.sweep(Pass::NARROW, &mut [], empty, |totals, tile, _, buffer| {
            let (wide, spare) = tile.widen(buffer, 2)?;
            let wide = Tile::packed(tile.arch, wide, tile.width, None);
            let (mean, sums) = spare.split_at_mut(tile.width);
            sum_and_divide(tile.arch, wide, &order, sums, mean)?;
            Ok(add_distances_to(tile.arch, wide, mean, totals)?)
        })?;
        let distances = add_up(parts);
        order.sort_unstable_by_key(|&i| (distances[i], i));
        write_mean(source, &order[f..n - f], out)?;
        Ok(None)
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        let order = naive::by_distance(rows, &naive::mean(rows));
        Some(naive::mean_of(rows, &order[f..rows.len() - f]))
    }
}
