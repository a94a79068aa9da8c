//! The passes of the rules, on rows and a point that are in memory.

use super::columns::Columns;
use super::distance::add_distances_to;
use super::gram::Gram;
use super::near_median::mean_near_median;
use super::pairs::pairs;
use super::scratch::Buffer;
use super::source::{Source, Tiling};
use super::tile::Tile;
use super::weighted::{mean, step, weighted_mean};
use super::{trim, units};
use crate::compiled;
use crate::error::Error;
use crate::floats::{Magnitude, Real, square_roots};
use crate::passes::{
    Centre, CertificatePasses, Direction, Fault, Pairs, Passes, Point, Precision, Products,
    Transform, UnitVectors,
};

/// The provider for one call of a rule or of the certificate.
pub(crate) struct InMemory<'a, T> {
    pub(crate) source: Source<'a, T>,
    /// For a rule, its previous output or nothing. For the certificate, the output to check.
    pub(crate) output: &'a [T],
    /// The caller's slice for the result. The certificate has none.
    pub(crate) point: &'a mut [T],
}

type Cast<T> = for<'p, 'a> fn(&'p mut InMemory<'a, T>) -> &'p mut dyn CertificatePasses;
static CAST: (Cast<f32>, Cast<f64>) = (|provider| provider, |provider| provider);

impl<T: Real> InMemory<'_, T> {
    /// This provider, as the rules and the certificate take it. A plain cast in generic code would
    /// compile the whole engine again in every crate that aggregates.
    pub(crate) fn passes(&mut self) -> &mut dyn CertificatePasses {
        compiled::instance::<Cast<T>>(&CAST)(self)
    }

    /// Makes ready to work out `point` tile by tile, and returns the tiling that suits it.
    fn prepare(&mut self, point: Point) -> Tiling {
        match point {
            Point::Previous if self.output.is_empty() => self.point.fill(T::zero()),
            Point::Previous => self.point.copy_from_slice(self.output),
            _ => {}
        }
        match point {
            Point::Current => Tiling::NARROW,
            Point::TrimmedMean { .. } => trim::tiling(self.n()),
            Point::MeanNearMedian { .. } => Columns::new(self.n()).tiling(),
            Point::Step { .. } => Tiling::WIDEST,
            Point::StepAlongUnits { .. } => units::TILING,
            _ => Tiling::WIDE,
        }
    }
}

impl<T: Real> Passes for InMemory<'_, T> {
    fn n(&self) -> usize {
        self.source.n
    }

    fn d(&self) -> usize {
        self.source.d()
    }

    fn precision(&self) -> Precision {
        Precision::of::<T>()
    }

    fn position_of(&self, index: usize) -> Option<usize> {
        self.source.rows.position_of(index)
    }

    fn transform(&mut self, transform: Transform) -> Result<(), Error> {
        self.source.push(transform)
    }

    fn pairs(&mut self) -> Result<Pairs, Fault> {
        pairs(&self.source)
    }

    fn squared_distances(&mut self, centre: Centre) -> Result<Vec<Magnitude>, Fault> {
        let tiling = if matches!(centre, Centre::Point) { units::TILING } else { Tiling::NARROW };
        self.source.sum(tiling, self.point, self.source.n, |totals, tile, point, buffer| {
            let (wide, spare) = tile.widen(buffer, 2)?;
            let (from, sums) = spare.split_at_mut(tile.width);
            match centre {
                Centre::Origin => from.fill(0.0),
                Centre::Point => from.iter_mut().zip(point).for_each(|(to, x)| *to = x.widen()),
                Centre::Mean(chosen) => mean(tile.arch, wide, chosen, sums, from)?,
            }
            Ok(add_distances_to(tile.arch, wide, from, totals)?)
        })
    }

    fn direction(
        &mut self,
        units: &UnitVectors,
        weights: &[f64],
        second_weights: &[f64],
    ) -> Result<Direction, Fault> {
        units::direction(&self.source, self.point, units, [weights, second_weights])
    }

    fn move_to(&mut self, point: Point) -> Result<(), Fault> {
        if let (Point::Row(index), Some(rows)) = (point, self.source.untransformed()) {
            let mut rest = &mut *self.point;
            for segment in rows.segments(index) {
                rest.split_off_mut(..segment.len()).unwrap_or_default().copy_from_slice(segment);
            }
            return Ok(());
        }
        let tiling = self.prepare(point);
        self.source.fold(tiling, self.point, &|| Ok(()), &|(), tile, out, buffer| {
            write(point, tile, out, buffer)
        })?;
        Ok(())
    }

    fn move_and_measure(&mut self, point: Point) -> Result<Vec<Magnitude>, Fault> {
        let tiling = match point {
            // `rfa` starts from these. Their tiles must stay those of its default start, or the
            // last bits of its results would change.
            Point::Zero | Point::Mean(_) => trim::tiling(self.n()),
            _ => self.prepare(point),
        };
        let n = self.n();
        let squares = self.source.sum(tiling, self.point, n, |totals, tile, out, buffer| {
            write(point, tile, out, buffer)?;
            Ok(add_distances_to(tile.arch, tile, out, totals)?)
        });
        squares.map(square_roots)
    }

    fn move_and_multiply(&mut self, point: Point) -> Result<Option<Products>, Fault> {
        self.prepare(point);
        let gram = Gram::new(&self.source, None, self.point, |tile, out, buffer| {
            write(point, tile, out, buffer)
        })?;
        Ok(Some(gram.products()?))
    }
}

/// Replaces `out`, a tile's part of the provider's point, by that part of `point`.
fn write<T: Real>(
    point: Point,
    tile: Tile<T>,
    out: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Fault> {
    match point {
        // `prepare` has put the previous output in place.
        Point::Current | Point::Previous => {}
        Point::Zero => out.fill(T::zero()),
        Point::Row(index) => out.copy_from_slice(tile.row(index)),
        Point::Mean(chosen) => mean(tile.arch, tile, chosen, buffer.take(tile.width)?, out)?,
        Point::TrimmedMean { trimmed } => trim::trimmed_mean(tile, trimmed, out, buffer)?,
        Point::MeanNearMedian { keep } => mean_near_median(tile, keep, out, buffer)?,
        Point::WeightedMean { roots, current_weight } => {
            if current_weight.is_none() {
                // The point may not be set yet, and a weight of zero would not hide a NaN in it.
                out.fill(T::zero());
            }
            let own_weight = current_weight.unwrap_or(0.0);
            weighted_mean(tile.arch, tile, roots, own_weight, buffer.take(tile.width)?, out)?;
        }
        Point::Step { weights } => step(tile.arch, tile, weights, out, buffer.take(tile.width)?),
        Point::StepAlongUnits { units, weights, length } => {
            units::step_along(tile, units, weights, length, out, buffer)?;
        }
    }
    Ok(())
}
