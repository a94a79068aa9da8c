//! Rows times factors: picking rows and shortening them, or taking weighted means of them.

use super::scratch::Buffer;
use super::tile::{MAX_WIDTH, Tile, stride};
use crate::error::Error;
use crate::floats::{Real, saturate, vectorised};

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

/// `shares` has, for each output row, the share of every input row.
pub(super) fn blend<'a, T: Real>(
    tile: Tile<T>,
    shares: &[f64],
    buffer: &'a mut Buffer,
) -> Result<Tile<'a, T>, Error> {
    let values = buffer.take(shares.len() / tile.n * stride::<T>(tile.width))?;
    blend_tile(tile.arch, shares, tile, values);
    Ok(Tile::packed(tile.arch, values, tile.width, None))
}

vectorised! {
    fn blend_tile<'a, T>(_, shares: &'a [f64], tile: Tile<'a, T>, values: &'a mut [T]) -> () {
        let sums = &mut [0.0; MAX_WIDTH][..tile.width];
        let targets = values.chunks_exact_mut(stride::<T>(tile.width));
        for (shares, target) in shares.chunks(tile.n).zip(targets) {
            sums.fill(0.0);
            for (row, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
                for (sum, value) in sums.iter_mut().zip(tile.row(row)) {
                    *sum += value.widen() * share;
                }
            }
            for (target, &sum) in target.iter_mut().zip(&*sums) {
                *target = saturate(sum);
            }
        }
    }
}
