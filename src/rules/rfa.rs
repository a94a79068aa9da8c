//! `rfa`: smoothed Weiszfeld steps towards the geometric median (Pillutla et al. 2022),
//!
//! v ← Σ βᵢ·xᵢ / Σ βᵢ with βᵢ = 1 / max(ν, ‖v − xᵢ‖).
//!
//! By default it starts at `cwtm` and is guarded: it stops before a step that would raise
//! Σ‖v − xᵢ‖. Then κ = ((1 + r)^1.5 + r^1.5)² with r = f/(n − 2f), for any number of steps (proof in
//! docs/guarantees.md). `start=mean` and `start=zero` are the unguarded forms in common use, and
//! are not robust. Cost: at most O(nd) a step.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1000.0, 1000.0, 1000.0, 1000.0, 0.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "rfa", 1)?, [1000.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::Entry;
use super::cwtm;
use super::definition::{Outcome, Part, RuleBody, RuleFacts};
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::Fault;
use crate::engine::average::mean_of;
use crate::engine::distance::move_and_measure;
use crate::engine::fan::{Fan, distance_after};
use crate::engine::gram::Gram;
use crate::engine::pull::pull;
use crate::engine::scratch::Buffer;
use crate::engine::source::{Pass, Source};
use crate::engine::tile::Tile;
use crate::engine::trim::Trim;
use crate::error::Error;
use crate::grammar::{Call, argument, float_argument, format_call};
use crate::guarantee::{Guarantee, kappa_lower_bound};
use crate::magnitude::Magnitude;
use crate::memory;
use crate::real::Real;

const DEFAULT: Rfa = Rfa { steps: 3, nu: 1e-6, start: Start::Cwtm };
pub(super) const MAX_STEPS: usize = 10_000;

/// The products of the rows cost about as much as one step for every so many rows.
const ROWS_PER_STEP: usize = 16;

/// In many dimensions the steps have usually settled after so many further steps.
const USUAL_STEPS: usize = 4;

pub(super) const ENTRY: Entry = Entry { name: "rfa", build };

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

impl std::fmt::Display for Start {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Cwtm => "cwtm",
            Self::Mean => "mean",
            Self::Zero => "zero",
        })
    }
}

fn build(call: &mut Call) -> Result<Part, String> {
    let steps = call.count("steps", DEFAULT.steps, MAX_STEPS)?;
    let nu = call.positive("nu", DEFAULT.nu)?;
    let start = call.choice("start", &[Start::Cwtm, Start::Mean, Start::Zero])?;
    Ok(Part::rule(Rfa { steps, nu, start }))
}

impl RuleFacts for Rfa {
    fn text(&self) -> String {
        let steps = argument("steps", self.steps, DEFAULT.steps);
        let nu = float_argument("nu", self.nu, DEFAULT.nu);
        format_call(ENTRY.name, &[steps, nu, argument("start", self.start, DEFAULT.start)])
    }

    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        if !self.is_guarded() {
            return Ok(if f == 0 { Guarantee::Unknown } else { Guarantee::NotRobust });
        }
        let r = kappa_lower_bound(n, f)?;
        let kappa = ((1.0 + r).powf(1.5) + r.powf(1.5)).powi(2);
        Ok(Guarantee::at_most(kappa, "((1+r)^1.5 + r^1.5)^2 with r = f/(n-2f)"))
    }

    fn is_beyond_repair(&self) -> bool {
        !self.is_guarded()
    }
}

impl RuleBody for Rfa {
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome {
        let (mut distances, mut gram) = self.start(source, context.f(), out)?;
        let (mut remaining, mut may_foresee) = (self.steps, gram.is_none());
        // The distances before the last step, if it was a plain one.
        let mut last: Option<Vec<Magnitude>> = None;
        while remaining > 0 {
            remaining -= 1;
            let (before, mut gram) = (last.take(), gram.take());
            let Some(mut weights) = self.plain_weights::<T>(&distances)? else {
                if !self.careful_step(source, out)? || remaining == 0 {
                    break;
                }
                distances = move_and_measure(source, Pass::NARROW, out, |_, _, _| Ok(()))?;
                continue;
            };
            // A step's result depends on the distances alone. So it is nil if they stay as they were,
            // and steps that the products of the rows can foresee need not touch the rows.
            if let Some(change) = before.map(|before| relative_change(&before, &distances)) {
                if change <= T::epsilon().widen() {
                    break;
                }
                let until_settled = T::epsilon().widen().log(change.min(0.5)) as usize;
                if may_foresee && is_worth_foreseeing(source, until_settled.min(remaining)) {
                    (gram, may_foresee) =
                        (Some(Gram::around(source, out, |_, _, _| Ok(()))?), false);
                }
            }
            while remaining > 0
                && let Some(foreseen) = gram.as_ref().and_then(|gram| gram.distances_from(&weights))
                && let Some(next) = self.plain_weights(&foreseen)?
            {
                (weights, remaining) = (next, remaining - 1);
            }
            let step = |tile: Tile<T>, point: &mut [T], buffer: &mut Buffer| {
                Ok(pull(tile, &weights, point, buffer)?)
            };
            if remaining == 0 {
                source.fill(Pass::WIDEST, out, step)?;
            } else {
                let after = move_and_measure(source, Pass::WIDEST, out, step)?;
                last = Some(std::mem::replace(&mut distances, after));
            }
        }
        Ok(None)
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        N::with_roots(rows, |rows| {
            let mut point = match self.start {
                Start::Cwtm => cwtm::twin(rows, f),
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

    /// Writes the starting point. Returns the rows' distances to it, and their products as seen
    /// from it if those will save time.
    fn start<T: Real>(
        &self,
        source: &Source<T>,
        f: usize,
        out: &mut [T],
    ) -> Result<(Vec<Magnitude>, Option<Gram>), Fault> {
        let (trim, all) = (Trim::new(source, f), memory::collect(0..source.n())?);
        let write = |tile: Tile<T>, out: &mut [T], buffer: &mut Buffer| match self.start {
            Start::Cwtm => trim.tile(tile, out, buffer),
            Start::Mean => mean_of(tile, &all, out, buffer),
            Start::Zero => {
                out.fill(T::zero());
                Ok(())
            }
        };
        if is_worth_foreseeing(source, (self.steps - 1).min(USUAL_STEPS)) {
            let gram = Gram::around(source, out, write)?;
            if let Some(distances) = gram.distances_from::<T>(&[]) {
                return Ok((distances, Some(gram)));
            }
        }
        Ok((move_and_measure(source, trim.pass(), out, write)?, None))
    }

    /// The βᵢ.
    fn betas(&self, distances: &[Magnitude]) -> Result<Vec<Magnitude>, Error> {
        let (one, nu) = (Magnitude::new(1.0), Magnitude::new(self.nu));
        memory::collect(distances.iter().map(|&distance| one / distance.max(nu)))
    }

    /// The normalised βᵢ, if the step can be taken in `T` and without the guard.
    ///
    /// With no row within ν the step is Weiszfeld's own, which never raises the sum of distances.
    fn plain_weights<T: Real>(&self, distances: &[Magnitude]) -> Result<Option<Vec<T>>, Error> {
        let nearest = Magnitude::new(if self.is_guarded() { self.nu } else { 0.0 });
        let farthest = Magnitude::new(T::max_value().widen().sqrt());
        let betas = self.betas(distances)?;
        let total: Magnitude = betas.iter().copied().sum();
        let weight = |(&beta, distance): (&Magnitude, &Magnitude)| {
            let weight = T::narrow((beta / total).to_f64());
            (weight.is_normal() && (nearest..farthest).contains(distance)).then_some(weight)
        };
        let mut weights = memory::with_capacity(distances.len())?;
        weights.extend(betas.iter().zip(distances).map_while(weight));
        Ok((weights.len() == distances.len()).then_some(weights))
    }

    /// Takes one step at any scale, unless it is nil or the guard forbids it.
    fn careful_step<T: Real>(&self, source: &Source<T>, out: &mut [T]) -> Result<bool, Fault> {
        let fan = Fan::new(source, out)?;
        let betas = self.betas(&fan.lengths)?;
        let pulls = memory::collect(betas.iter().zip(&fan.lengths).map(|(&b, &l)| b * l))?;
        let Some(strongest) = pulls.iter().copied().max().filter(|pull| !pull.is_zero()) else {
            return Ok(false);
        };
        let weights = memory::collect(pulls.iter().map(|&pull| (pull / strongest).to_f64()))?;
        let length = strongest / betas.into_iter().sum();
        if self.is_guarded() {
            let probe = fan.probe(out, &weights, &[])?;
            if probe.norm == 0.0 || rises(&fan.lengths, &probe.cosines, length * probe.norm) {
                return Ok(false);
            }
        }
        fan.advance(out, &weights, length)?;
        Ok(true)
    }
}

fn is_worth_foreseeing<T: Real>(source: &Source<T>, steps: usize) -> bool {
    source.n() < (ROWS_PER_STEP * steps).min(source.d() / 16).min(1024)
}

fn relative_change(before: &[Magnitude], after: &[Magnitude]) -> f64 {
    let moved = before.iter().zip(after).filter(|(a, b)| a != b);
    moved.map(|(&a, &b)| 1.0 - (a.min(b) / a.max(b)).to_f64()).fold(0.0, f64::max)
}

/// Whether a step of this size raises the sum of distances. Each term's change is taken as
/// (new² − old²)/(new + old), so that a distant row cannot swamp the others.
fn rises(distances: &[Magnitude], cosines: &[f64], step: Magnitude) -> bool {
    let change_over_step = |(&old, &cosine): (&Magnitude, &f64)| {
        let both = old + distance_after(old, cosine, step);
        (step / both).to_f64() - 2.0 * cosine * (old / both).to_f64()
    };
    distances.iter().zip(cosines).map(change_over_step).sum::<f64>() > 0.0
}
