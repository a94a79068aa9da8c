//! Picking rows and shortening them.

use super::scratch::Buffer;
use super::tile::{Tile, stride};
use crate::error::Error;
use crate::floats::{Real, vectorised};

/// `factors` has, for each output row, an input row and the square root of its factor.
pub(super) fn scale<'a, T: Real>(
    tile: Tile<T>,
    factors: &[(usize, f64)],
    buffer: &'a mut Buffer,
) -> Result<Tile<'a, T>, Error> {
    let values = buffer.take(factors.len() * stride::<T>(tile.width))?;
    scale_tile(tile.arch, factors, tile, values);
    Ok(Tile::packed(tile.arch, values, tile.width, None))
}

vectorised! {
    fn scale_tile<'a, T>(
        _, factors: &'a [(usize, f64)], tile: Tile<'a, T>, values: &'a mut [T],
    ) -> () {
        let targets = values.chunks_exact_mut(stride::<T>(tile.width));
        for (&(row, root), target) in factors.iter().zip(targets) {
            let pairs = target.iter_mut().zip(tile.row(row));
            if root == 1.0 {
                for (target, value) in pairs {
                    *target = *value;
                }
            } else {
                for (target, value) in pairs {
                    *target = T::narrow(value.widen() * root * root);
                }
            }
        }
    }
}
