//! `gm`: the geometric median, the point with the least sum of distances to the rows.
//!
//! The search stops when the unit vectors from the point to the rows sum to a norm ρ of at most
//! 10⁻⁷·(n − 2f). That test is free of scale and gives κ = (n + ρ)/(n − 2f − ρ) (proof in
//! docs/theory/guarantees.md). Where a whole segment is optimal, any point of it may be returned.
//! Cost: O(n²d), or O(nd) a step. With weights, each distance and unit vector counts by its row's
//! weight, and f is replaced by n·ω (docs/theory/weights.md).
//!
//! Long rows are first tried [`on_products`], which takes two passes and nearly always suffices.
//! Otherwise each step is a pass. It takes Weiszfeld's direction as seen from a nearby row, the
//! anchor, and minimises along that line. Weiszfeld's own steps become very short near a row; this
//! one lands on the row, or leaves it at once. The provider's point stays on the anchor until the
//! end, and the estimate is held as an offset from it, so a cluster far from the origin loses no
//! digits.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 0.0, 0.0, 10.0, 20.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "gm", 2)?, [0.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

mod line_search;
mod on_products;

use self::line_search::{copies, minimise};
use self::on_products::Found;
use super::cwmed;
use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::floats::{Magnitude, argmin};
use crate::memory;
use crate::passes::{Centre, Fault, Passes, Point, UnitVectors, distance_after};
use crate::weights::multiplicities;

/// The residual to reach, over n − 2f.
const TOLERANCE: f64 = 1e-7;

const SOURCE: &str = "n/(n-2f), widened by the residual";
const WEIGHTED_SOURCE: &str =
    "1/(1-2w), with w the share of the f heaviest, widened by the residual";

pub(super) const GM: Gm = Gm { step_limit: 500 };

pub(super) struct Gm {
    step_limit: usize,
}

/// Where the estimate is, relative to the anchor.
enum Position {
    Anchor,
    /// At `offset` along the unit vector Σ sharesᵢ·unitᵢ.
    OnLine {
        shares: Vec<f64>,
        offset: Magnitude,
    },
    /// Known only by its distances to the rows, as just after a change of anchor.
    Elsewhere,
}

/// `margin` is n − 2f.
fn guarantee_at(residual: f64, n: f64, margin: f64, source: &'static str) -> Guarantee {
    if margin > residual {
        Guarantee::at_most((n + residual) / (margin - residual), source)
    } else {
        Guarantee::Unknown
    }
}

impl RuleDefinition for Gm {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let margin = (n - 2 * f) as f64;
        Ok(guarantee_at(TOLERANCE * margin, n as f64, margin, SOURCE))
    }

    fn weighted_guarantee(&self, omega: f64) -> Option<Guarantee> {
        let margin = 1.0 - 2.0 * omega;
        Some(guarantee_at(TOLERANCE * margin, 1.0, margin, WEIGHTED_SOURCE))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let (n, f, given) = (passes.n(), context.f(), passes.weights());
        let (margin, source) = match &given {
            None => ((n - 2 * f) as f64, SOURCE),
            Some(given) => (n as f64 * (1.0 - 2.0 * given.hostile_share(f)), WEIGHTED_SOURCE),
        };
        let (tolerance, counts) = (TOLERANCE * margin, multiplicities(given.as_ref(), n)?);
        let start = cwmed::point(given.as_ref(), n);
        let mut distances = match on_products::search(passes, start, &counts, tolerance)? {
            Found::Median => return Ok(None),
            Found::Estimate(distances) => distances,
        };
        let mut units = anchor_at(passes, argmin(&distances))?;
        let starts_on_row = distances.iter().any(|distance| distance.is_zero());
        let mut position = if starts_on_row { Position::Anchor } else { Position::Elsewhere };

        for step in 0.. {
            let is_last = step >= self.step_limit;
            if is_last && matches!(position, Position::Elsewhere) {
                position = Position::Anchor;
            }
            if matches!(position, Position::Anchor) {
                distances.clone_from(&units.lengths);
            }
            let weights = ratios(&units.lengths, &distances, &counts)?;
            let residual_weights = position.residual_weights(&weights, &distances, &counts)?;
            let direction = passes.direction(&units, &weights, &residual_weights)?;
            let residual = match position {
                Position::Anchor => {
                    Some((direction.norm - copies(&units.lengths, &counts)).max(0.0))
                }
                Position::OnLine { .. } => Some(direction.second_norm),
                Position::Elsewhere => None,
            };
            if let Some(residual) = residual.filter(|&residual| residual <= tolerance || is_last) {
                if let Position::OnLine { shares, offset: length } = position {
                    let (units, weights) = (&units, &shares);
                    passes.move_to(Point::StepAlongUnits { units, weights, length })?;
                }
                return Ok((residual > tolerance)
                    .then(|| guarantee_at(residual, n as f64, margin, source)));
            }

            let lengths = &units.lengths;
            let Some(offset) = minimise(lengths, &distances, &counts, &direction, tolerance / 4.0)?
            else {
                position = Position::Anchor;
                continue;
            };
            let floor = offset * 1e-7;
            let after = |(&length, &cosine)| distance_after(length, cosine, offset).max(floor);
            distances = memory::collect(units.lengths.iter().zip(&direction.cosines).map(after))?;
            let nearest = argmin(&distances);
            position = if distances[nearest] < offset * 0.5 {
                units = anchor_at(passes, nearest)?;
                Position::Elsewhere
            } else {
                let shares = memory::collect(weights.iter().map(|weight| weight / direction.norm))?;
                Position::OnLine { shares, offset }
            };
        }
        unreachable!("the step limit ends the loop")
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        N::with_roots(rows, |rows| {
            let mut point = naive::mean(rows);
            let nu = (1e-15 * naive::total_distance(rows, &point)).max(1e-300);
            for _ in 0..2000 {
                point = naive::weiszfeld_step(rows, &point, nu);
            }
            let candidates: Vec<&Vec<f64>> = rows.iter().chain([&point]).collect();
            let totals: Vec<f64> =
                candidates.iter().map(|c| naive::total_distance(rows, c)).collect();
            candidates[naive::ranking(&totals)[0]].clone()
        })
    }
}

impl Position {
    /// The sum of the unit vectors from an estimate on a line to the rows, as weights on those from
    /// the anchor: Σ (rowᵢ − estimate)/distanceᵢ, with `weights` the lengths over the distances.
    fn residual_weights(
        &self,
        weights: &[f64],
        distances: &[Magnitude],
        counts: &[f64],
    ) -> Result<Vec<f64>, Error> {
        let Self::OnLine { shares, offset } = self else { return Ok(Vec::new()) };
        let total: f64 = distances
            .iter()
            .zip(counts)
            .map(|(&distance, count)| count * (*offset / distance).to_f64())
            .sum();
        memory::collect(weights.iter().zip(shares).map(|(weight, share)| weight - total * share))
    }
}

/// Puts the provider's point on `row`, and measures the rows from there.
fn anchor_at(passes: &mut dyn Passes, row: usize) -> Result<UnitVectors, Fault> {
    passes.move_to(Point::Row(row))?;
    Ok(UnitVectors::new(passes.squared_distances(Centre::Point)?)?)
}

/// Each row's distance from the anchor over its distance from the estimate. With these weights the
/// unit vectors from the anchor sum to Weiszfeld's direction.
fn ratios(
    lengths: &[Magnitude],
    distances: &[Magnitude],
    counts: &[f64],
) -> Result<Vec<f64>, Error> {
    let ratio = |i: usize| {
        if lengths[i].is_zero() { 0.0 } else { counts[i] * (lengths[i] / distances[i]).to_f64() }
    };
    memory::collect((0..lengths.len()).map(ratio))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Provider, Scratch, Source};
    use crate::{Rows, certify};

    #[test]
    fn the_step_limit_reports_the_weaker_kappa_achieved() {
        let data = [[0.0, 0.0], [4.0, 0.1], [0.3, 3.0], [5.0, 5.0], [9.0, -7.0]];
        let (rows, scratch) = (Rows::from_slices(&data).unwrap(), Scratch::default());
        let (rule, mut out) = (Gm { step_limit: 2 }, [0.0; 2]);
        let source = Source::new((&rows).into(), &scratch);
        let mut provider = Provider::storing(source, &[], &mut out);
        let achieved = rule.run(provider.passes(), &Context::new(1));
        let kappa = achieved.unwrap().unwrap().kappa().unwrap();

        let gradient = |j: usize| -> f64 {
            data.iter().map(|row| (row[j] - out[j]) / naive::distance(row, &out)).sum()
        };
        let residual = gradient(0).hypot(gradient(1));
        assert!(residual > 1e-4);
        assert!((kappa - (5.0 + residual) / (3.0 - residual)).abs() < 1e-9);
        assert_eq!(certify(&rows, &out, 1, Some(kappa)).unwrap().holds, Some(true));
    }
}
