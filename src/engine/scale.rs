//! Rows times factors: picking rows and shortening them, or taking weighted means of them.

use super::scratch::Buffer;
use super::tile::{MAX_WIDTH, Tile, stride};
use crate::error::Error;
use crate::floats::{Real, saturate, vectorised};
use crate::memory;

/// `factors` has, for each output row, an input row and the square root of its factor. Rows that
/// keep their length stay where they are.
pub(super) fn scale<'a, T: Real>(
    tile: Tile<'a, T>,
    factors: &[(usize, f64)],
    buffer: &'a mut Buffer,
) -> Result<Vec<&'a [T]>, Error> {
    let shortened = factors.iter().filter(|(_, root)| *root != 1.0).count();
    let mut free = buffer.take(shortened * stride::<T>(tile.width))?;
    memory::collect(factors.iter().map(|&(row, root)| {
        if root == 1.0 {
            return tile.row(row);
        }
        let target = free.split_off_mut(..stride::<T>(tile.width)).unwrap_or_default();
        scale_row(tile.arch, tile.row(row), root, target);
        target
    }))
}

vectorised! {
    fn scale_row<'a, T>(_, row: &'a [T], root: f64, target: &'a mut [T]) -> () {
        for (target, value) in target.iter_mut().zip(row) {
            *target = T::narrow(value.widen() * root * root);
        }
    }
}

/// `shares` has, for each output row, the share of every input row.
pub(super) fn blend<'a, T: Real>(
    tile: Tile<'a, T>,
    shares: &[f64],
    buffer: &'a mut Buffer,
) -> Result<Tile<'a, T>, Error> {
    let values = buffer.take(shares.len() / tile.n * stride::<T>(tile.width))?;
    blend_tile(tile.arch, shares, tile, values);
    Ok(Tile::packed(tile.arch, values, tile.width, None).before(tile.upcoming.already_read()))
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
