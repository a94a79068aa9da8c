//! `gm`: the geometric median, the point with the least sum of distances to the rows.
//!
//! The search stops when the unit vectors from the point to the rows sum to a norm ρ of at most
//! 10⁻⁷·(n − 2f). That test is free of scale and gives κ = (n + ρ)/(n − 2f − ρ) (proof in
//! docs/guarantees.md). Where a whole segment is optimal, any point of it may be returned.
//! Cost: O(nd) a step.
//!
//! Each step takes Weiszfeld's direction as seen from a nearby row, the anchor, and minimises along
//! that ray. Weiszfeld's own step crawls near a row; this one lands on it, or leaves it at once.
//! Points are held as the anchor plus an offset, so a cluster far from the origin loses nothing.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 0.0, 0.0, 10.0, 20.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "gm", 2)?, [0.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

mod ray;

use super::Entry;
use super::cwmed;
use super::definition::{Outcome, Part, RuleBody, RuleFacts};
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::Fault;
use crate::engine::fan::{Fan, distance_after};
use crate::engine::source::Source;
use crate::engine::trim::Trim;
use crate::error::Error;
use crate::guarantee::Guarantee;
use crate::magnitude::{Magnitude, argmin};
use crate::memory;
use crate::real::Real;

/// The residual to reach, over n − 2f.
const TOLERANCE: f64 = 1e-7;
const STEP_LIMIT: usize = 500;

pub(super) const ENTRY: Entry =
    Entry { name: "gm", build: |_| Ok(Part::rule(Gm { step_limit: STEP_LIMIT })) };

struct Gm {
    step_limit: usize,
}

/// Where the current point is, relative to the anchor.
enum Position {
    Anchor,
    /// At `offset` along the unit vector Σ directionᵢ·unitᵢ.
    OnRay {
        direction: Vec<f64>,
        offset: Magnitude,
    },
    /// Known only by its distances to the rows, as just after a change of anchor.
    Elsewhere,
}

fn tolerance(n: usize, f: usize) -> f64 {
    TOLERANCE * (n - 2 * f) as f64
}

fn guarantee_at(residual: f64, n: usize, f: usize) -> Guarantee {
    let margin = (n - 2 * f) as f64 - residual;
    if margin > 0.0 {
        Guarantee::at_most((n as f64 + residual) / margin, "n/(n-2f), widened by the residual")
    } else {
        Guarantee::Unknown
    }
}

impl RuleFacts for Gm {
    fn text(&self) -> String {
        ENTRY.name.into()
    }

    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        Ok(guarantee_at(tolerance(n, f), n, f))
    }
}

impl RuleBody for Gm {
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome {
        let (n, f) = (source.n(), context.f());
        let tolerance = tolerance(n, f);
        let mut distances = Trim::new(source, cwmed::trimmed(n)).run_and_measure(source, out)?;
        let mut fan = anchor_at(source, argmin(&distances), out)?;
        let starts_on_row = distances.iter().any(|distance| distance.is_zero());
        let mut position = if starts_on_row { Position::Anchor } else { Position::Elsewhere };

        for step in 0.. {
            let is_last = step >= self.step_limit;
            if is_last && matches!(position, Position::Elsewhere) {
                position = Position::Anchor;
            }
            if matches!(position, Position::Anchor) {
                distances.clone_from(&fan.lengths);
            }
            let weights = ratios(&fan.lengths, &distances)?;
            let probe =
                fan.probe(out, &weights, &position.residual_weights(&weights, &distances)?)?;
            let residual = match position {
                Position::Anchor => Some((probe.norm - ray::copies(&fan.lengths)).max(0.0)),
                Position::OnRay { .. } => Some(probe.second_norm),
                Position::Elsewhere => None,
            };
            if let Some(residual) = residual.filter(|&residual| residual <= tolerance || is_last) {
                if let Position::OnRay { direction, offset } = position {
                    fan.advance(out, &direction, offset)?;
                }
                return Ok((residual > tolerance).then(|| guarantee_at(residual, n, f)));
            }

            let Some(offset) = ray::minimise(&fan.lengths, &distances, &probe, tolerance / 4.0)?
            else {
                position = Position::Anchor;
                continue;
            };
            let floor = offset * 1e-7;
            let after = |(&length, &cosine)| distance_after(length, cosine, offset).max(floor);
            distances = memory::collect(fan.lengths.iter().zip(&probe.cosines).map(after))?;
            let nearest = argmin(&distances);
            position = if distances[nearest] < offset * 0.5 {
                fan = anchor_at(source, nearest, out)?;
                Position::Elsewhere
            } else {
                let direction = memory::collect(weights.iter().map(|weight| weight / probe.norm))?;
                Position::OnRay { direction, offset }
            };
        }
        unreachable!("the step limit ends the loop")
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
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
    /// The sum of the unit vectors from a point on a ray to the rows, as weights on those from the
    /// anchor: Σ (rowᵢ − point)/distanceᵢ, with `weights` the lengths over the distances.
    fn residual_weights(
        &self,
        weights: &[f64],
        distances: &[Magnitude],
    ) -> Result<Vec<f64>, Error> {
        let Self::OnRay { direction, offset } = self else { return Ok(Vec::new()) };
        let drag: f64 = distances.iter().map(|&distance| (*offset / distance).to_f64()).sum();
        memory::collect(weights.iter().zip(direction).map(|(weight, part)| weight - drag * part))
    }
}

fn anchor_at<'a, T: Real>(
    source: &'a Source<'a, T>,
    row: usize,
    out: &mut [T],
) -> Result<Fan<'a, T>, Fault> {
    source.copy_row(row, out)?;
    Fan::new(source, out)
}

fn ratios(lengths: &[Magnitude], distances: &[Magnitude]) -> Result<Vec<f64>, Error> {
    let ratio = |(&length, &distance): (&Magnitude, &Magnitude)| {
        if length.is_zero() { 0.0 } else { (length / distance).to_f64() }
    };
    memory::collect(lengths.iter().zip(distances).map(ratio))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::scratch::Scratch;
    use crate::{Rows, certify};

    #[test]
    fn the_step_limit_reports_the_weaker_kappa_achieved() {
        let data = [[0.0, 0.0], [4.0, 0.1], [0.3, 3.0], [5.0, 5.0], [9.0, -7.0]];
        let (rows, scratch) = (Rows::from_slices(&data).unwrap(), Scratch::default());
        let (rule, mut out) = (Gm { step_limit: 2 }, [0.0; 2]);
        let achieved = rule.tuned(&Source::new(&rows, &scratch), &Context::new(1), &mut out);
        let kappa = achieved.unwrap().unwrap().kappa().unwrap();

        let pull = |j: usize| -> f64 {
            data.iter().map(|row| (row[j] - out[j]) / naive::distance(row, &out)).sum()
        };
        let residual = pull(0).hypot(pull(1));
        assert!(residual > 1e-4);
        assert!((kappa - (5.0 + residual) / (3.0 - residual)).abs() < 1e-9);
        assert_eq!(certify(&rows, &out, 1, Some(kappa)).unwrap().holds, Some(true));
    }
}
