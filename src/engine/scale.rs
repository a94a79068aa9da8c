//! Picking rows and shortening them.

use super::scratch::Buffer;
use super::tile::{Tile, stride};
use crate::error::Error;
use crate::floats::real::Real;
use crate::floats::simd::vectorised;

/// For each output row, an input row and the square root of its factor.
pub(super) struct Scaling(pub(super) Vec<(usize, f64)>);

impl Scaling {
    pub(super) fn n(&self) -> usize {
        self.0.len()
    }

    pub(super) fn apply<'a, T: Real>(
        &self,
        tile: Tile<T>,
        buffer: &'a mut Buffer,
    ) -> Result<Tile<'a, T>, Error> {
        let values = buffer.take(self.n() * stride::<T>(tile.width))?;
        scale_tile(tile.arch, self, tile, values);
        Ok(Tile::packed(tile.arch, values, tile.width, None))
    }
}

vectorised! {
    fn scale_tile<'a, T>(_, scaling: &'a Scaling, tile: Tile<'a, T>, values: &'a mut [T]) -> () {
        let targets = values.chunks_exact_mut(stride::<T>(tile.width));
        for (&(row, root), target) in scaling.0.iter().zip(targets) {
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
