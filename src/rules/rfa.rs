//! `rfa`: smoothed Weiszfeld steps towards the geometric median (Pillutla et al. 2022),
//!
//! v ← Σ βᵢ·xᵢ / Σ βᵢ with βᵢ = 1 / max(ν, ‖v − xᵢ‖).
//!
//! By default it starts at `cwtm` and is guarded: it stops before a step that would raise Σ‖v −
//! xᵢ‖. Then κ = ((1 + r)^1.5 + r^1.5)² with r = f/(n − 2f), for any number of steps (proof in
//! docs/theory/guarantees.md). `start=mean` and `start=zero` are the unguarded forms in common use,
//! and are not robust. Cost: at most O(nd) a step.
//!
//! With weights, each βᵢ and each distance counts by its row's weight, the start is weighted too,
//! and r = ω/(1 − 2ω) (docs/theory/weights.md).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1000.0, 1000.0, 1000.0, 1000.0, 0.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "rfa", 1)?, [1000.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::cwtm;
use super::definition::{Context, Error, Guarantee, Outcome, Part, RuleDefinition};
use super::mean::Average;
use super::naive::{self, Number};
use crate::floats::Magnitude;
use crate::grammar::Call;
use crate::guarantee::kappa_lower_bound;
use crate::memory;
use crate::passes::{
    Centre, Direction, Fault, Passes, Point, Precision, Products, UnitVectors, distance_after,
};
use crate::weights::multiplicities;

pub(super) const MAX_STEPS: usize = 10_000;

/// The products of the rows cost about as much as one step for every so many rows.
const ROWS_PER_STEP: usize = 16;

/// In many dimensions the steps have usually converged after so many further steps.
const USUAL_STEPS: usize = 4;

struct Rfa {
    steps: usize,
    nu: f64,
    start: Start,
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Cwtm,
    Mean,
    Zero,
}

pub(super) fn build(call: &mut Call) -> Result<Part, String> {
    let steps = call.count("steps", 3, MAX_STEPS)?;
    let nu = call.positive("nu", 1e-6)?;
    let start = match call.choice("start", &["cwtm", "mean", "zero"])? {
        "mean" => Start::Mean,
        "zero" => Start::Zero,
        _ => Start::Cwtm,
    };
    Ok(Part::rule(Rfa { steps, nu, start }))
}

impl RuleDefinition for Rfa {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let source = "((1+r)^1.5 + r^1.5)^2 with r = f/(n-2f)";
        Ok(self.guarantee_from(kappa_lower_bound(n, f)?, source))
    }

    fn weighted_guarantee(&self, omega: f64) -> Option<Guarantee> {
        let source = "((1+r)^1.5 + r^1.5)^2 with r = w/(1-2w), and w the share of the f heaviest";
        Some(self.guarantee_from(omega / (1.0 - 2.0 * omega), source))
    }

    fn depends_on_origin(&self) -> bool {
        self.start == Start::Zero
    }

    fn is_beyond_repair(&self) -> bool {
        !self.is_guarded()
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let (mut distances, mut products) = self.start(passes, context.f())?;
        let (mut remaining, mut may_predict) = (self.steps, products.is_none());
        let precision = passes.precision();
        let counts = &multiplicities(passes.weights().as_ref(), passes.n())?;
        // The distances before the last step, if it was a plain one.
        let mut last: Option<Vec<Magnitude>> = None;
        while remaining > 0 {
            remaining -= 1;
            let (before, mut products) = (last.take(), products.take());
            let Some(mut weights) = self.plain_weights(&distances, counts, precision)? else {
                if !self.careful_step(passes, counts)? || remaining == 0 {
                    break;
                }
                distances = passes.move_and_measure(Point::Current)?;
                continue;
            };
            // Where a step lands depends on the distances alone. So if they stay as they were, the
            // steps have converged. And while the products of the rows can predict the distances
            // after a step, that step needs no pass.
            if let Some(change) = before.map(|before| relative_change(&before, &distances)) {
                if change <= precision.epsilon {
                    break;
                }
                let until_converged = precision.epsilon.log(change.min(0.5)) as usize;
                if may_predict && is_worth_predicting(passes, until_converged.min(remaining)) {
                    (products, may_predict) =
                        (passes.move_and_multiply(Point::Current, false)?, false);
                }
            }
            while remaining > 0
                && let Some(products) = &products
                && let Some(predicted) = products.distances_after_step(&weights)
                && let Some(next) = self.plain_weights(&predicted, counts, precision)?
            {
                (weights, remaining) = (next, remaining - 1);
            }
            let step = Point::Step { weights: &weights };
            if remaining == 0 {
                passes.move_to(step)?;
            } else {
                last = Some(std::mem::replace(&mut distances, passes.move_and_measure(step)?));
            }
        }
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        N::with_roots(rows, |rows| {
            let mut point = match self.start {
                Start::Cwtm => cwtm::naive_cwtm(rows, f),
                Start::Mean => naive::mean(rows),
                Start::Zero => vec![0.0; rows[0].len()],
            };
            for _ in 0..self.steps {
                let next = naive::weiszfeld_step(rows, &point, self.nu);
                if self.is_guarded() && naive::change_in_total_distance(rows, &point, &next) > 0.0 {
                    break;
                }
                point = next;
            }
            point
        })
    }
}

impl Rfa {
    fn is_guarded(&self) -> bool {
        self.start == Start::Cwtm
    }

    /// `r` is the κ of `cwtm`.
    fn guarantee_from(&self, r: f64, source: &'static str) -> Guarantee {
        if !self.is_guarded() {
            return if r == 0.0 { Guarantee::Unknown } else { Guarantee::NotRobust };
        }
        Guarantee::at_most(((1.0 + r).powf(1.5) + r.powf(1.5)).powi(2), source)
    }

    /// Moves to the starting point. Returns the rows' distances to it, and their products as seen
    /// from it if those will save time.
    fn start(
        &self,
        passes: &mut dyn Passes,
        f: usize,
    ) -> Result<(Vec<Magnitude>, Option<Products>), Fault> {
        let (average, weights) = (Average::of(passes)?, passes.weights());
        let start = match self.start {
            Start::Cwtm => cwtm::point(weights.as_ref(), f),
            Start::Mean => average.point(),
            Start::Zero => Point::Zero,
        };
        if is_worth_predicting(passes, (self.steps - 1).min(USUAL_STEPS))
            && let Some(products) = passes.move_and_multiply(start, false)?
            && let Some(distances) = products.distances_after_step(&[])
        {
            return Ok((distances, Some(products)));
        }
        Ok((passes.move_and_measure(start)?, None))
    }

    /// The βᵢ, for rows that each count so many times.
    fn betas(&self, distances: &[Magnitude], counts: &[f64]) -> Result<Vec<Magnitude>, Error> {
        let nu = Magnitude::new(self.nu);
        let beta =
            |(&distance, &count): (&Magnitude, &f64)| Magnitude::new(count) / distance.max(nu);
        memory::collect(distances.iter().zip(counts).map(beta))
    }

    /// The normalised βᵢ, if the step can be taken in this `precision` and without the guard.
    ///
    /// With no row within ν the step is Weiszfeld's own, which never raises the sum of distances.
    fn plain_weights(
        &self,
        distances: &[Magnitude],
        counts: &[f64],
        precision: Precision,
    ) -> Result<Option<Vec<f64>>, Error> {
        let nearest = Magnitude::new(if self.is_guarded() { self.nu } else { 0.0 });
        let farthest = Magnitude::new(precision.largest.sqrt());
        let betas = self.betas(distances, counts)?;
        let total: Magnitude = betas.iter().copied().sum();
        let weight = |(&beta, distance): (&Magnitude, &Magnitude)| {
            let weight = (precision.round)((beta / total).to_f64());
            let is_normal = weight >= precision.least_normal;
            (is_normal && (nearest..farthest).contains(distance)).then_some(weight)
        };
        let mut weights = memory::with_capacity(distances.len())?;
        weights.extend(betas.iter().zip(distances).map_while(weight));
        Ok((weights.len() == distances.len()).then_some(weights))
    }

    /// Takes one step at any scale. False if the step is zero, or the guard forbids it.
    fn careful_step(&self, passes: &mut dyn Passes, counts: &[f64]) -> Result<bool, Fault> {
        let units = UnitVectors::new(passes.squared_distances(Centre::Point)?)?;
        let betas = self.betas(&units.lengths, counts)?;
        // The step is Σ termsᵢ·unitᵢ / Σ βᵢ. Dividing by the greatest term brings them into `f64`.
        let terms = memory::collect(betas.iter().zip(&units.lengths).map(|(&b, &l)| b * l))?;
        let Some(greatest) = terms.iter().copied().max().filter(|term| !term.is_zero()) else {
            return Ok(false);
        };
        let weights = memory::collect(terms.iter().map(|&term| (term / greatest).to_f64()))?;
        let length = greatest / betas.into_iter().sum();
        if self.is_guarded() {
            let Direction { norm, cosines, .. } = passes.direction(&units, &weights, &[])?;
            if norm == 0.0 || rises(&units.lengths, &cosines, counts, length * norm) {
                return Ok(false);
            }
        }
        passes.move_to(Point::StepAlongUnits { units: &units, weights: &weights, length })?;
        Ok(true)
    }
}

/// Whether a pass for the products of the rows costs less than the passes of so many `steps`.
fn is_worth_predicting(passes: &dyn Passes, steps: usize) -> bool {
    passes.n() < (ROWS_PER_STEP * steps).min(passes.d() / 16).min(1024)
}

fn relative_change(before: &[Magnitude], after: &[Magnitude]) -> f64 {
    let moved = before.iter().zip(after).filter(|(a, b)| a != b);
    moved.map(|(&a, &b)| 1.0 - (a.min(b) / a.max(b)).to_f64()).fold(0.0, f64::max)
}

/// Whether a step of this size raises the sum of distances. Each term's change is taken as
/// (new² − old²)/(new + old), so that a distant row cannot swamp the others.
fn rises(distances: &[Magnitude], cosines: &[f64], counts: &[f64], step: Magnitude) -> bool {
    let change_over_step = |(&old, &cosine): (&Magnitude, &f64)| {
        let both = old + distance_after(old, cosine, step);
        (step / both).to_f64() - 2.0 * cosine * (old / both).to_f64()
    };
    let changes = distances.iter().zip(cosines).map(change_over_step);
    changes.zip(counts).map(|(change, count)| change * count).sum::<f64>() > 0.0
}
