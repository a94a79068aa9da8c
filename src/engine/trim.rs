//! The coordinate-wise mean of the middle values, with one column in each vector lane.

use std::sync::Arc;

use super::NonFinite;
use super::columns::{pass_for, sort_columns};
use super::distance::move_and_measure;
use super::network::{Goal, Selection};
use super::scratch::Buffer;
use super::simd::vectorised;
use super::source::{Pass, Source};
use super::tile::Tile;
use crate::magnitude::Magnitude;
use crate::real::{Real, headroom};

/// Up to this many rows a network, at n log² n, beats selecting column by column.
const MAX_NETWORK_ROWS: usize = 8192;

/// Drops a number of values from each end of every column, and averages the rest.
pub(crate) struct Trim {
    trimmed: usize,
    network: Option<Arc<Selection>>,
}

impl Trim {
    pub(crate) fn new<T: Real>(source: &Source<T>, trimmed: usize) -> Self {
        let n = source.n();
        let network =
            (n <= MAX_NETWORK_ROWS).then(|| source.scratch.selection(n, Goal::Trim(trimmed)));
        Self { trimmed, network }
    }

    fn pass(&self) -> Pass {
        self.network.as_deref().map_or(Pass::WIDE, pass_for)
    }

    pub(crate) fn run<T: Real>(&self, source: &Source<T>, out: &mut [T]) -> Result<(), NonFinite> {
        source.fill(self.pass(), out, |tile, out, buffer| self.tile(tile, out, buffer))
    }

    /// Also returns each row's distance to the result.
    pub(crate) fn run_and_measure<T: Real>(
        &self,
        source: &Source<T>,
        out: &mut [T],
    ) -> Result<Vec<Magnitude>, NonFinite> {
        move_and_measure(source, self.pass(), out, |tile, out, buffer| self.tile(tile, out, buffer))
    }

    fn tile<T: Real>(
        &self,
        tile: Tile<T>,
        out: &mut [T],
        buffer: &mut Buffer,
    ) -> Result<(), NonFinite> {
        let Some(network) = &self.network else {
            return select_columns(tile, self.trimmed, out, buffer.take(tile.n));
        };
        average_kept(tile.arch, network, tile.n, sort_columns(network, tile, buffer)?, out);
        Ok(())
    }
}

vectorised! {
    fn average_kept<'a, T>(
        v, network: &'a Selection, n: usize, columns: &'a [T], out: &'a mut [T],
    ) -> () {
        let kept = network.kept.as_slice();
        let (least, greatest) = (kept[0] as usize, kept[kept.len() - 1] as usize);
        let scale = headroom(kept.len());
        let divisor = v.splat(T::narrow(kept.len() as f64 * scale));
        let scale = v.splat(T::narrow(scale));
        for (column, out) in v.view(columns).chunks_exact(n).zip(v.view_mut(out)) {
            let mut sum = v.zero();
            for &wire in kept {
                sum = v.mul_add(column[wire as usize], scale, sum);
            }
            // The clamp undoes rounding past the ends, so equal values give exactly that value.
            *out = v.min(v.max(v.div(sum, divisor), column[least]), column[greatest]);
        }
    }
}

fn select_columns<T: Real>(
    tile: Tile<T>,
    trimmed: usize,
    out: &mut [T],
    column: &mut [f64],
) -> Result<(), NonFinite> {
    let kept = tile.n - 2 * trimmed;
    let scale = headroom(kept);
    for (c, out) in out.iter_mut().enumerate() {
        column.iter_mut().enumerate().for_each(|(i, value)| *value = tile.row(i)[c].widen());
        if !column.iter().all(|value| value.is_finite()) {
            return Err(NonFinite);
        }
        let least = *column.select_nth_unstable_by(trimmed, f64::total_cmp).1;
        let upper = &mut column[trimmed..];
        let greatest = *upper.select_nth_unstable_by(kept - 1, f64::total_cmp).1;
        let sum: f64 = upper[..kept].iter().map(|value| value * scale).sum();
        *out = T::narrow((sum / (kept as f64 * scale)).clamp(least, greatest));
    }
    Ok(())
}
