//! A Weiszfeld step and the distances for the next one, in one pass.

use pulp::Simd;

use super::NonFinite;
use super::distance::{lengths, settle};
use super::simd::{Vectors, vectorised};
use super::source::{Pass, Source};
use super::tile::{Tile, line_width};
use crate::magnitude::Magnitude;
use crate::real::Real;

/// The vectors of each row that are handled at a time. Alternating between the step and the
/// distances this often keeps the memory busy during both.
const STRIP: usize = 8;

/// Adds Σ weightsᵢ·(rowᵢ − `point`) to `point`, and returns the rows' distances to the result.
/// The differences must not overflow.
pub(crate) fn pull<T: Real>(
    source: &Source<T>,
    weights: &[T],
    point: &mut [T],
) -> Result<Vec<Magnitude>, NonFinite> {
    lengths(source, Pass::WIDE, point, |totals, tile, point, buffer| {
        pull_tile(tile.arch, tile, weights, point, buffer.take(tile.n * line_width::<T>()), totals)
    })
}

vectorised! {
    fn pull_tile<'a, T>(
        v,
        tile: Tile<'a, T>,
        weights: &'a [T],
        point: &'a mut [T],
        squares: &'a mut [T],
        totals: &'a mut [Magnitude],
    ) -> Result<(), NonFinite> {
        squares.fill(T::zero());
        let squares = &mut v.view_mut(squares)[..tile.n];
        let (strips, rest) = v.view_mut(point).as_chunks_mut::<STRIP>();
        pull_strips(v, &tile, weights, 0, strips, squares);
        pull_strips(v, &tile, weights, STRIP * strips.len(), rest.as_chunks_mut::<1>().0, squares);
        for (i, total) in totals.iter_mut().enumerate() {
            *total += settle(tile.arch, v.total(squares[i]), tile.row(i), point)?;
        }
        Ok(())
    }
}

/// Handles the strips of `point`, which start at vector `first` of the tile.
#[inline(always)]
fn pull_strips<T: Real, S: Simd, const K: usize>(
    v: Vectors<T, S>,
    tile: &Tile<T>,
    weights: &[T],
    first: usize,
    point: &mut [[T::Vector<S>; K]],
    squares: &mut [T::Vector<S>],
) {
    if point.is_empty() {
        return;
    }
    let rows: Vec<&[[T::Vector<S>; K]]> =
        (0..tile.n).map(|i| v.view(tile.row(i))[first..].as_chunks().0).collect();
    for (strip, point) in point.iter_mut().enumerate() {
        let mut moved = *point;
        let mut steps = [v.zero(); K];
        for (row, &weight) in rows.iter().zip(weights) {
            for k in 0..K {
                steps[k] = v.mul_add(v.sub(row[strip][k], moved[k]), v.splat(weight), steps[k]);
            }
        }
        for k in 0..K {
            moved[k] = v.add(moved[k], steps[k]);
        }
        *point = moved;
        for (row, square) in rows.iter().zip(&mut *squares) {
            let mut sum = *square;
            for k in 0..K {
                let difference = v.sub(row[strip][k], moved[k]);
                sum = v.mul_add(difference, difference, sum);
            }
            *square = sum;
        }
    }
}
