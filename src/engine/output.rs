//! The passes of the certificate, on rows and an output that are in memory.

use std::marker::PhantomData;

use super::distance::add_distances_to;
use super::pairs::precise_pairs;
use super::scratch::Scratch;
use super::source::{Source, Tiling};
use super::tile::{Tile, stride};
use crate::floats::magnitude::{Magnitude, square_roots};
use crate::floats::powers::power_of_two;
use crate::floats::real::{ByFloat, Family, Real};
use crate::memory;
use crate::passes::{Fault, OutputPasses, Pairs, Precision, Shape};
use crate::rows::Rows;

struct WithOutput<'a, T> {
    rows: &'a Rows<'a, T>,
    output: &'a [T],
    scratch: Scratch,
}

/// The provider for finite `rows` and a finite `output` of their length.
pub(crate) fn output_passes<'a, T: Real>(
    rows: &'a Rows<'a, T>,
    output: &'a [T],
) -> Box<dyn OutputPasses + 'a> {
    erase_float(T::by_float(WithOutput { rows, output, scratch: Scratch::default() }))
}

struct Owned<'a>(PhantomData<&'a ()>);

impl<'a> Family for Owned<'a> {
    type Of<T: 'static> = WithOutput<'a, T>;
}

#[inline(never)]
fn erase_float<'a>(provider: ByFloat<Owned<'a>>) -> Box<dyn OutputPasses + 'a> {
    match provider {
        ByFloat::F32(provider) => Box::new(provider),
        ByFloat::F64(provider) => Box::new(provider),
    }
}

impl<T: Real> Shape for WithOutput<'_, T> {
    fn n(&self) -> usize {
        self.rows.n()
    }

    fn d(&self) -> usize {
        self.rows.d()
    }

    fn precision(&self) -> Precision {
        Precision::of::<T>()
    }
}

impl<T: Real> OutputPasses for WithOutput<'_, T> {
    fn pairs_with_output(&mut self) -> Result<Pairs, Fault> {
        precise_pairs(&Source::new(&self.rows.with_row(self.output)?, &self.scratch))
    }

    fn norms(&mut self) -> Result<Vec<Magnitude>, Fault> {
        let source = Source::new(self.rows, &self.scratch);
        let squares = source.sum(Tiling::WIDE, &mut [], self.n(), |totals, tile, _, buffer| {
            let origin = buffer.take(tile.width)?;
            origin.fill(T::zero());
            Ok(add_distances_to(tile.arch, tile, origin, totals)?)
        });
        squares.map(square_roots)
    }

    fn deviations(&mut self, subset: &[usize]) -> Result<Vec<Magnitude>, Fault> {
        let members = self.rows.select(subset)?.with_row(self.output)?;
        let source = Source::new(&members, &self.scratch);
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
