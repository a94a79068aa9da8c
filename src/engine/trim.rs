//! The coordinate-wise mean of the middle values, with one column in each vector lane.

use std::ops::Range;
use std::sync::Arc;

use super::NonFinite;
use super::distance::move_and_measure;
use super::network::{self, MAX_BLOCK, Selection, unroll};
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
        let network = (n <= MAX_NETWORK_ROWS).then(|| source.scratch.selection(n, trimmed));
        Self { trimmed, network }
    }

    fn pass(&self) -> Pass {
        match &self.network {
            Some(network) if network.blocks.len() == 1 => Pass::NARROW,
            _ => Pass { cost: 8, ..Pass::WIDE },
        }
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
        let (padding, columns) = buffer.take((tile.n + 1) * tile.width).split_at_mut(tile.width);
        padding.fill(T::max_value());
        for block in &network.blocks {
            macro_rules! sort_block_of {
                ($($size:literal)*) => {
                    match block.len() {
                        $(..=$size => sort_block::<T, $size>(
                            tile.arch, tile, block.clone(), padding, columns,
                        ),)*
                        size => unreachable!("a block of {size} rows"),
                    }
                };
            }
            // Each size costs build time. These are close enough that padding costs little.
            sort_block_of!(3 5 7 10 13 16 20 25 32)?;
        }
        merge_and_average(tile.arch, network, tile.n, columns, out);
        Ok(())
    }
}

vectorised! {
    /// Sorts the rows of `block`, made up to `N` with `padding`, which sorts last. `columns` gets n
    /// vectors for each vector of the tile's width.
    fn sort_block<'a, T, const N>(
        v, tile: Tile<'a, T>, block: Range<usize>, padding: &'a [T], columns: &'a mut [T],
    ) -> Result<(), NonFinite> {
        let count = v.view(tile.row(0)).len();
        let mut rows = [v.view(padding); MAX_BLOCK];
        for (row, i) in rows.iter_mut().zip(block.clone()) {
            *row = v.view(tile.row(i));
        }
        unroll!(I in 0..N, from [0] => { rows[I] = &rows[I][..count] });
        let columns = v.view_mut(columns);
        // Zero times a value is NaN unless the value is finite.
        let mut probes = [v.zero(); 2];
        for c in 0..count {
            let mut values = [v.zero(); MAX_BLOCK];
            unroll!(I in 0..N, from [0] => {
                values[I] = rows[I][c];
                probes[I % 2] = v.mul_add(values[I], v.zero(), probes[I % 2]);
            });
            network::sort::<T, S, N>(v, &mut values);
            let column = &mut columns[c * tile.n..][block.clone()];
            unroll!(I in 0..N, from [0] => {
                if let Some(slot) = column.get_mut(I) {
                    *slot = values[I];
                }
            });
        }
        if v.total(v.add(probes[0], probes[1])).is_nan() { Err(NonFinite) } else { Ok(()) }
    }
}

vectorised! {
    fn merge_and_average<'a, T>(
        v, network: &'a Selection, n: usize, columns: &'a mut [T], out: &'a mut [T],
    ) -> () {
        let kept = network.kept.as_slice();
        let (least, greatest) = (kept[0] as usize, kept[kept.len() - 1] as usize);
        let scale = headroom(kept.len());
        let divisor = v.splat(T::narrow(kept.len() as f64 * scale));
        let scale = v.splat(T::narrow(scale));
        for (column, out) in v.view_mut(columns).chunks_exact_mut(n).zip(v.view_mut(out)) {
            for &(low, high) in &network.comparators {
                network::compare(v, column, low as usize, high as usize);
            }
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
