//! The passes of the certificate, on rows and an output that are in memory.

use super::distance::add_distances_to;
use super::pairs::precise_pairs;
use super::provider::InMemory;
use super::source::{Source, Tiling};
use super::tile::{Tile, stride};
use crate::floats::{Magnitude, Real, power_of_two, square_roots};
use crate::memory;
use crate::passes::{CertificatePasses, Fault, Pairs};

impl<T: Real> CertificatePasses for InMemory<'_, T> {
    fn pairs_with_output(&mut self) -> Result<Pairs, Fault> {
        let with_output = self.source.rows.with_row(self.output)?;
        precise_pairs(&Source::new(&with_output, self.source.scratch))
    }

    fn norms(&mut self) -> Result<Vec<Magnitude>, Fault> {
        let source = &self.source;
        let squares = source.sum(Tiling::WIDE, &mut [], source.n, |totals, tile, _, buffer| {
            let origin = buffer.take(tile.width)?;
            origin.fill(T::zero());
            Ok(add_distances_to(tile.arch, tile, origin, totals)?)
        });
        squares.map(square_roots)
    }

    fn deviations(&mut self, subset: &[usize]) -> Result<Vec<Magnitude>, Fault> {
        let members = self.source.rows.select(subset)?.with_row(self.output)?;
        let source = Source::new(&members, self.source.scratch);
        source.sum(Tiling::NARROW, &mut [], members.n(), |totals, tile, _, buffer| {
            let (wide, spare) = tile.widen_mut(buffer, 2)?;
            let (mean, first) = spare.split_at_mut(tile.width);
            let scale = centre(wide, subset.len(), &mut first[..tile.width], mean);
            let centred = Tile::packed(tile.arch, wide, tile.width, None);
            let mut squares = memory::filled(Magnitude::ZERO, tile.n)?;
            add_distances_to(tile.arch, centred, mean, &mut squares)?;
            let undo = Magnitude::new(1.0 / scale).squared();
            totals.iter_mut().zip(squares).for_each(|(total, square)| *total += square * undo);
            Ok(())
        })
    }
}

/// Subtracts the first of the packed `rows` from all, and writes the `mean` of the first `size`.
/// That mean keeps the digits in which the rows differ. The rows are also scaled, so that no
/// difference overflows and no mean of subnormal values is rounded away. Returns the scale.
fn centre(rows: &mut [f64], size: usize, first: &mut [f64], mean: &mut [f64]) -> f64 {
    let (width, stride) = (mean.len(), stride::<f64>(mean.len()));
    let is_huge = |row: &[f64]| row[..width].iter().fold(false, |any, x| any | (x.abs() > 1e295));
    let is_tiny = |row: &[f64]| row[..width].iter().all(|x| x.abs() < 1e-100);
    let scale = if rows.chunks(stride).any(is_huge) {
        power_of_two(-40)
    } else if rows.chunks(stride).all(is_tiny) {
        power_of_two(100)
    } else {
        1.0
    };
    first.copy_from_slice(&rows[..width]);
    mean.fill(0.0);
    for (i, row) in rows.chunks_mut(stride).enumerate() {
        row.iter_mut().zip(&*first).for_each(|(x, first)| *x = *x * scale - first * scale);
        if i < size {
            mean.iter_mut().zip(&*row).for_each(|(sum, x)| *sum += x);
        }
    }
    mean.iter_mut().for_each(|sum| *sum /= size as f64);
    scale
}
