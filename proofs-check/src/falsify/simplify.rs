//! Turning the worst input into one that a person can read: few columns, few distinct rows and
//! round numbers. The rule is called after every change, which stays only if the score holds.

use byzopt::Error;

use super::candidate::{Candidate, distance};
use super::scorer::{Scored, Scorer};

const MAX_CALLS: usize = 2_000;
const MAX_PASSES: usize = 4;

/// The share of the score that round numbers may cost.
const LOSS: f64 = 1e-4;

/// How many of its nearest neighbours a cluster tries to merge with.
const MERGE_TARGETS: usize = 4;

pub(super) fn simplify(worst: Scored, scorer: &mut Scorer) -> Result<Scored, Error> {
    let last_call = scorer.calls() + MAX_CALLS;
    let mut simplifier =
        Simplifier { least_score: least_score(&worst, scorer), kept: worst, scorer, last_call };
    for pass in 0..MAX_PASSES {
        let before = simplifier.kept.candidate.clone();
        simplifier.drop_columns()?;
        simplifier.merge_clusters()?;
        // Later on, this would undo the rounding.
        if pass == 0 {
            simplifier.normalise()?;
        }
        simplifier.round_values()?;
        if simplifier.kept.candidate == before {
            break;
        }
    }
    simplifier.sort_rows()?;
    Ok(simplifier.kept)
}

/// The least score that a simpler input may have. If this one refutes κ, so must that one.
fn least_score(scored: &Scored, scorer: &Scorer) -> f64 {
    if scored.output.is_none() {
        return f64::INFINITY;
    }
    let refuting = scorer.options.kappa.map(f64::next_up).filter(|&least| scored.score >= least);
    (scored.score * (1.0 - LOSS)).min(scorer.conclusive_score).max(refuting.unwrap_or(0.0))
}

struct Simplifier<'s, 'a> {
    scorer: &'s mut Scorer<'a>,
    /// The simplest input so far.
    kept: Scored,
    least_score: f64,
    last_call: usize,
}

impl Simplifier<'_, '_> {
    fn is_out_of_calls(&self) -> bool {
        self.scorer.calls() >= self.last_call
    }

    /// Makes the change if the score stays high enough, and says whether it did.
    fn try_change(&mut self, change: impl FnOnce(&mut Candidate)) -> Result<bool, Error> {
        if self.is_out_of_calls() {
            return Ok(false);
        }
        let mut candidate = self.kept.candidate.clone();
        change(&mut candidate);
        if candidate == self.kept.candidate {
            return Ok(false);
        }
        let scored = self.scorer.score(candidate)?;
        // Equal honest rows make the ratio unbounded, which no finite one matches.
        let stays_unbounded = self.kept.moments.spread > 0.0 || scored.moments.spread == 0.0;
        let is_kept = scored.score >= self.least_score && stays_unbounded;
        if is_kept {
            self.least_score = self.least_score.max(least_score(&scored, self.scorer));
            self.kept = scored;
        }
        Ok(is_kept)
    }

    /// Removes columns, or zeroes them if the dimension is fixed: blocks first, then single ones.
    fn drop_columns(&mut self) -> Result<(), Error> {
        let is_fixed = self.scorer.options.dimension.is_some();
        let mut width = self.kept.candidate.d() / 2;
        while width > 0 {
            for first in (0..=self.kept.candidate.d().saturating_sub(width)).rev().step_by(width) {
                self.try_change(|candidate| {
                    if is_fixed {
                        candidate.points.rows_mut(first, width).fill(0.0);
                    } else if width < candidate.d() {
                        candidate.points = candidate.points.clone().remove_rows(first, width);
                    }
                })?;
            }
            width /= 2;
        }
        Ok(())
    }

    fn merge_clusters(&mut self) -> Result<(), Error> {
        let Candidate { honest, .. } = self.kept.candidate;
        let n = self.kept.candidate.n();
        for side in [0..honest, honest..n].into_iter().filter(|side| !side.is_empty()) {
            let target = self.kept.candidate.point(side.start).to_vec();
            self.try_change(|candidate| {
                side.for_each(|i| candidate.point_mut(i).copy_from_slice(&target))
            })?;
        }
        for source in clusters(&self.kept.candidate).into_iter().rev() {
            if self.is_out_of_calls() {
                break;
            }
            let mut targets = clusters(&self.kept.candidate);
            targets.retain(|target| *target != source);
            targets.sort_by(|a, b| distance(a, &source).total_cmp(&distance(b, &source)));
            for target in targets.iter().take(MERGE_TARGETS) {
                let merge = |candidate: &mut Candidate| {
                    let points = candidate.points.as_mut_slice().chunks_mut(source.len());
                    points
                        .filter(|point| **point == *source)
                        .for_each(|p| p.copy_from_slice(target));
                };
                if self.try_change(merge)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Moves the largest cluster to the origin, and makes the honest rows reach to 1.
    fn normalise(&mut self) -> Result<(), Error> {
        let origin = clusters(&self.kept.candidate).swap_remove(0);
        self.try_change(|candidate| {
            let values = candidate.points.iter_mut().zip(origin.iter().cycle());
            values.for_each(|(value, origin)| *value -= origin);
        })?;
        let Candidate { points, honest, .. } = &self.kept.candidate;
        let extreme = |count: usize| {
            let values = points.as_slice()[..count * points.nrows()].iter().copied();
            values.filter(|&value| value != 0.0).max_by(|a, b| a.abs().total_cmp(&b.abs()))
        };
        if let Some(unit) = extreme(*honest).or(extreme(points.ncols())) {
            self.try_change(|candidate| candidate.points /= unit)?;
        }
        Ok(())
    }

    /// Equal values of a column change together, so that clusters and ties stay whole.
    fn round_values(&mut self) -> Result<(), Error> {
        for column in 0..self.kept.candidate.d() {
            let mut values: Vec<f64> =
                self.kept.candidate.points.row(column).iter().copied().collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            for value in values {
                for rounder in rounder_than(value) {
                    let replace = |candidate: &mut Candidate| {
                        let mut values = candidate.points.row_mut(column);
                        values.iter_mut().filter(|x| **x == value).for_each(|x| *x = rounder);
                    };
                    if self.try_change(replace)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Honest rows first, and equal rows together. Weights stay in place, and so may forbid it.
    fn sort_rows(&mut self) -> Result<(), Error> {
        self.try_change(|candidate| {
            let mut order: Vec<usize> = (0..candidate.n()).collect();
            let key = |i: usize| (i >= candidate.honest, candidate.point(i));
            order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap_or(a.cmp(&b)));
            candidate.points = candidate.points.select_columns(&order);
            candidate.positions = (0..order.len()).collect();
        })
        .map(drop)
    }
}

/// The distinct points, the most frequent first.
fn clusters(candidate: &Candidate) -> Vec<Vec<f64>> {
    let mut points: Vec<&[f64]> = (0..candidate.n()).map(|i| candidate.point(i)).collect();
    points.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let mut runs: Vec<&[&[f64]]> = points.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.into_iter().map(|run| run[0].to_vec()).collect()
}

/// Numbers to put in the place of `value`, the roundest first.
fn rounder_than(value: f64) -> Vec<f64> {
    let decades = value.abs().log10();
    let powers = [0, 1, 2, 3, 6, 9, 12, 18].into_iter().filter(|&k| f64::from(k) < decades.abs());
    let powers = powers.map(|k| 10_f64.powi(k).powi(decades.signum() as i32).copysign(value));
    // Both neighbours at each precision: a worst case often lies on the edge of a tie.
    let neighbours = [0, 1, 2, 3, 4, 5, 7, 10].into_iter().flat_map(|digits: i32| {
        let exponent = (decades.floor() as i32).saturating_sub(digits);
        let scaled = value / 10_f64.powi(exponent);
        let nearest = scaled.round();
        [nearest, nearest + (scaled - nearest).signum()]
            .map(|mantissa| format!("{mantissa}e{exponent}").parse().unwrap_or(value))
    });
    let mut numbers: Vec<f64> = Vec::new();
    for number in [0.0].into_iter().chain(powers).chain(neighbours).take_while(|&x| x != value) {
        if number.is_finite() && !numbers.contains(&number) {
            numbers.push(number);
        }
    }
    numbers
}
