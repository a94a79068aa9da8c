//! Picking rows and shortening them.

use super::Fault;
use super::distance::{add_distances_to, lengths};
use super::scratch::Buffer;
use super::simd::vectorised;
use super::source::{Pass, Source};
use super::tile::{Tile, stride};
use crate::error::Error;
use crate::magnitude::Magnitude;
use crate::memory;
use crate::real::Real;

/// For each output row, an input row and the square root of its factor, which is at most 1 and may
/// itself be too small for `f64`.
pub struct Scaling(Vec<(usize, f64)>);

impl Scaling {
    pub(crate) fn pick(rows: &[usize]) -> Self {
        Self(rows.iter().map(|&row| (row, 1.0)).collect())
    }

    /// Shortens the rows, which have these `norms`, to at most `radius`.
    pub(crate) fn clip(norms: &[Magnitude], radius: Magnitude) -> Result<Self, Error> {
        memory::collect(norms.iter().map(|&norm| clipping_root(norm, radius)).enumerate()).map(Self)
    }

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

/// The square root of the factor that shortens `length` to at most `radius`.
pub(crate) fn clipping_root(length: Magnitude, radius: Magnitude) -> f64 {
    if length > radius { (radius / length).sqrt().to_f64() } else { 1.0 }
}

/// Each row's length, measured in `f64`: an error in it would move the shortened row.
pub(crate) fn norms<T: Real>(source: &Source<T>) -> Result<Vec<Magnitude>, Fault> {
    lengths(source, Pass::NARROW, &mut [], |totals, tile, _, buffer| {
        let (wide, origin) = tile.widen(buffer, 1)?;
        origin.fill(0.0);
        let wide = Tile::packed(tile.arch, wide, tile.width, None);
        Ok(add_distances_to(tile.arch, wide, origin, totals)?)
    })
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
