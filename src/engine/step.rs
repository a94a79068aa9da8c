//! Moving a point by a weighted sum of the rows' differences from it, as Weiszfeld's method does.

use super::distance::{rows_from, views};
use super::scratch::Buffer;
use super::tile::Tile;
use crate::error::Error;
use crate::floats::real::Real;
use crate::floats::simd::{prefetch, vectorised};

/// Adds Σ weightsᵢ·(rowᵢ − `point`) to a tile's part of `point`. The differences must not overflow.
pub(super) fn step<T: Real>(
    tile: Tile<T>,
    weights: &[f64],
    point: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Error> {
    step_tile(tile.arch, tile, weights, point, buffer.take(tile.width)?);
    Ok(())
}

vectorised! {
    fn step_tile<'a, T>(
        v, tile: Tile<'a, T>, weights: &'a [f64], point: &'a mut [T], steps: &'a mut [T],
    ) -> () {
        const ROWS: usize = 5;
        steps.fill(T::zero());
        let steps = v.view_mut(steps);
        let point = &mut v.view_mut(point)[..steps.len()];
        for (group, weights) in weights.chunks(ROWS).enumerate() {
            let rows = views(v, rows_from::<T, ROWS>(&tile, group * ROWS), steps.len());
            let next = views(v, rows_from::<T, ROWS>(&tile, group * ROWS + ROWS), steps.len());
            let mut factors = [v.zero(); ROWS];
            for (factor, &weight) in factors.iter_mut().zip(weights) {
                *factor = v.splat(T::narrow(weight));
            }
            for c in 0..steps.len() {
                let mut step = steps[c];
                for k in 0..ROWS {
                    prefetch(&next[k][c], 0);
                    step = v.mul_add(v.sub(rows[k][c], point[c]), factors[k], step);
                }
                steps[c] = step;
            }
        }
        for (value, &step) in point.iter_mut().zip(&*steps) {
            *value = v.add(*value, step);
        }
    }
}
