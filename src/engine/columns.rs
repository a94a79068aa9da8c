//! Sorting the columns of a tile, one in each vector lane.

use std::ops::Range;

use super::NonFinite;
use super::network::{self, MAX_BLOCK, Selection, unroll};
use super::scratch::Buffer;
use super::simd::vectorised;
use super::source::Pass;
use super::tile::Tile;
use crate::real::Real;

/// The pass that suits a network.
pub(super) fn pass_for(network: &Selection) -> Pass {
    if network.blocks.len() == 1 { Pass::NARROW } else { Pass { cost: 8, ..Pass::WIDE } }
}

/// Runs a network on a tile. The result has n vectors, the wires, for each vector of its width.
pub(super) fn sort_columns<'b, T: Real>(
    network: &Selection,
    tile: Tile<T>,
    buffer: &'b mut Buffer,
) -> Result<&'b [T], NonFinite> {
    let (padding, columns) = buffer.take((tile.n + 1) * tile.width).split_at_mut(tile.width);
    padding.fill(T::max_value());
    for block in &network.blocks {
        macro_rules! sort_block_of {
            ($($size:literal)*) => {
                $(if block.len() <= $size {
                    sort_block::<T, $size>(tile.arch, tile, block.clone(), padding, columns)
                } else)* {
                    unreachable!("a block of {} rows", block.len())
                }
            };
        }
        // Each size costs build time. These are close enough that padding costs little.
        sort_block_of!(3 5 7 10 13 16 20 25 32)?;
    }
    merge_blocks(tile.arch, network, tile.n, columns);
    Ok(columns)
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
    fn merge_blocks<'a, T>(v, network: &'a Selection, n: usize, columns: &'a mut [T]) -> () {
        for column in v.view_mut(columns).chunks_exact_mut(n) {
            for &(low, high) in &network.comparators {
                network::compare(v, column, low as usize, high as usize);
            }
        }
    }
}
