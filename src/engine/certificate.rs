//! The passes of the certificate, on the rows and an output. That of a reader is its last row.

use super::distance::add_distances_to;
use super::input::Input;
use super::pairs::precise_pairs;
use super::place::Place;
use super::provider::Provider;
use super::source::{Source, Tiling};
use super::tile::{Tile, stride};
use crate::floats::{Magnitude, Real, power_of_two, square_roots};
use crate::memory;
use crate::passes::{CertificatePasses, Fault, Pairs};
use crate::reader::Selection;

impl<T: Real> Provider<'_, T> {
    /// Runs `pass` on the rows in `subset`, followed by the output.
    fn with_output<R>(
        &self,
        subset: &[usize],
        pass: impl FnOnce(&Source<T>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let scratch = self.source.scratch;
        match self.source.rows {
            Input::Borrowed(rows) => {
                pass(&Source::new((&rows.select(subset)?.with_row(self.output)?).into(), scratch))
            }
            Input::Read(Selection { reader, rows }) => {
                let last = reader.shape().0 - 1;
                let rows = &memory::collect(subset.iter().map(|&i| rows[i]).chain([last]))?;
                pass(&Source::new(Input::Read(Selection { reader, rows }), scratch))
            }
        }
    }
}

impl<T: Real> CertificatePasses for Provider<'_, T> {
    fn pairs_with_output(&mut self) -> Result<Pairs, Fault> {
        self.with_output(&memory::collect(0..self.source.n)?, precise_pairs)
    }

    fn norms(&mut self) -> Result<Vec<Magnitude>, Fault> {
        let source = &self.source;
        let squares =
            source.sum(Tiling::WIDE, Place::Nowhere, source.n, |totals, tile, _, buffer| {
                let origin = buffer.take(tile.width)?;
                origin.fill(T::zero());
                Ok(add_distances_to(tile.arch, tile, origin, totals)?)
            });
        squares.map(square_roots)
    }

    fn deviations(&mut self, subset: &[usize], counts: &[f64]) -> Result<Vec<Magnitude>, Fault> {
        self.with_output(subset, |source| deviations(source, counts))
    }
}

/// Each row's squared distance to the mean of the first rows, which have these `counts`.
fn deviations<T: Real>(source: &Source<T>, counts: &[f64]) -> Result<Vec<Magnitude>, Fault> {
    source.sum(Tiling::NARROW, Place::Nowhere, source.n, |totals, tile, _, buffer| {
        let (wide, spare) = tile.widen_mut(buffer, 2)?;
        let (mean, first) = spare.split_at_mut(tile.width);
        let scale = centre(wide, counts, &mut first[..tile.width], mean);
        let centred = Tile::packed(tile.arch, wide, tile.width, None);
        let mut squares = memory::filled(Magnitude::ZERO, tile.n)?;
        add_distances_to(tile.arch, centred, mean, &mut squares)?;
        let undo = Magnitude::new(1.0 / scale).squared();
        totals.iter_mut().zip(squares).for_each(|(total, square)| *total += square * undo);
        Ok(())
    })
}

/// Subtracts the first of the packed `rows` from all, and writes the `mean` of those that have
/// `counts`. That mean keeps the digits in which the rows differ. The rows are also scaled, so that
/// no difference overflows and no mean of subnormal values is rounded away. Returns the scale.
fn centre(rows: &mut [f64], counts: &[f64], first: &mut [f64], mean: &mut [f64]) -> f64 {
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
        if let Some(count) = counts.get(i) {
            mean.iter_mut().zip(&*row).for_each(|(sum, x)| *sum += x * count);
        }
    }
    let total: f64 = counts.iter().sum();
    mean.iter_mut().for_each(|sum| *sum /= total);
    scale
}
