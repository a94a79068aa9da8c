//! The transforms of the rows, prepared to run on tiles.

use std::sync::Arc;

use super::mix::Mix;
use super::scale::{blend, scale};
use super::scratch::Buffer;
use super::tile::Tile;
use crate::error::Error;
use crate::floats::Real;
use crate::memory;
use crate::passes::{Fault, Transform};

pub(super) struct TileTransform {
    rows_before: usize,
    kind: Kind,
}

enum Kind {
    Mix(Mix),
    Blend(Vec<f64>),
    Scale(Vec<(usize, f64)>),
}

impl TileTransform {
    pub(super) fn new(transform: Transform, rows_before: usize, d: usize) -> Result<Self, Error> {
        let kind = match transform {
            Transform::Mix { groups, size } => Kind::Mix(Mix::new(groups, size, rows_before, d)?),
            Transform::Blend(shares) => Kind::Blend(shares),
            Transform::Scale(factors) => Kind::Scale(factors),
        };
        Ok(Self { rows_before, kind })
    }

    pub(super) fn rows_after(&self) -> usize {
        match &self.kind {
            Kind::Mix(mix) => mix.rows(),
            Kind::Blend(shares) => shares.len() / self.rows_before,
            Kind::Scale(factors) => factors.len(),
        }
    }

    /// Gives the transformed rows to `visit`.
    fn apply<T: Real, R>(
        &self,
        tile: Tile<T>,
        buffer: &mut Buffer,
        visit: impl FnOnce(Tile<T>) -> R,
    ) -> Result<R, Error> {
        let rows;
        let mut after = match &self.kind {
            Kind::Mix(mix) => mix.apply(tile, buffer)?,
            Kind::Blend(shares) => blend(tile, shares, buffer)?,
            Kind::Scale(factors) => {
                rows = scale(tile, factors, buffer)?;
                Tile::borrowed(tile.arch, &rows, 0, tile.width).before(tile.upcoming)
            }
        };
        after.padding = tile.padding;
        Ok(visit(after))
    }

    /// The weights of the rows before this transform, in a sum of the rows after it.
    pub(super) fn weights_before(&self, after: &[f64]) -> Result<Vec<f64>, Error> {
        let mut before = memory::filled(0.0, self.rows_before)?;
        match &self.kind {
            Kind::Mix(mix) => mix.spread(after, &mut before)?,
            Kind::Blend(shares) => {
                for (shares, weight) in shares.chunks(self.rows_before).zip(after) {
                    before.iter_mut().zip(shares).for_each(|(sum, share)| *sum += weight * share);
                }
            }
            Kind::Scale(factors) => {
                for (&(row, root), weight) in factors.iter().zip(after) {
                    before[row] += weight * root * root;
                }
            }
        }
        Ok(before)
    }
}

/// Gives `tile` to `visit` after all `steps`, each of which has one of the `buffers`.
pub(super) fn apply_all<T: Real>(
    steps: &[Arc<TileTransform>],
    tile: Tile<T>,
    buffers: &mut [Buffer],
    visit: &mut dyn FnMut(Tile<T>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    match (steps, buffers) {
        ([step, steps @ ..], [buffer, buffers @ ..]) => {
            step.apply(tile, buffer, |tile| apply_all(steps, tile, buffers, visit))?
        }
        _ => visit(tile),
    }
}
