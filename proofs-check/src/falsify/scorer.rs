//! Calling the rule on an input, and scoring how badly it does. No other file calls the rule.

use byzopt::Error;

use super::candidate::{Candidate, Moments, distance};
use super::options::Options;

/// Distances between values beyond this may overflow.
const OVERFLOW_RISK: f64 = 1e295;

/// A ratio this large shows that a rule is not robust, and a larger one only has longer numbers.
const CONCLUSIVE_RATIO: f64 = 1e9;

type Rule<'a> = dyn FnMut(&[Vec<f64>], usize) -> Result<Vec<f64>, Error> + 'a;

pub(super) struct Scorer<'a> {
    rule: &'a mut Rule<'a>,
    pub(super) options: &'a Options,
    rows: Vec<Vec<f64>>,
    calls: usize,
    /// The score at which there is nothing left to learn.
    pub(super) conclusive_score: f64,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(rule: &'a mut Rule<'a>, options: &'a Options) -> Result<Self, Error> {
        // Robust rules have a κ of order n³ when n = 2f + 1, where that of `cwtm` is of order n.
        let beyond_robust = CONCLUSIVE_RATIO.max(100.0 * options.kappa_of_cwtm()?.powi(3));
        let conclusive_score = beyond_robust.max(2.0 * options.kappa.unwrap_or(0.0)).min(f64::MAX);
        Ok(Self { rule, options, rows: Vec::new(), calls: 0, conclusive_score })
    }

    pub(super) fn calls(&self) -> usize {
        self.calls
    }

    pub(super) fn score(&mut self, mut candidate: Candidate) -> Result<Scored, Error> {
        candidate.clamp_to_range(self.options.range);
        self.options.restriction.inspect(|&restriction| candidate.restrict(restriction));
        candidate.write_rows(&mut self.rows);
        self.calls += 1;
        let output = match (self.rule)(&self.rows, self.options.f) {
            Ok(output) if output.len() != candidate.d() => {
                let (found, d) = (output.len(), candidate.d());
                return Err(Error::Shape(format!(
                    "the rule returned {found} values for rows of length {d}; \
                     if it takes only one length, set the dimension"
                )));
            }
            Ok(output) => Some(output).filter(|output| output.iter().all(|x| x.is_finite())),
            Err(Error::NonFiniteOutput { .. }) => None,
            Err(error) => return Err(error),
        };
        let moments = candidate.honest_moments();
        let score = output.as_ref().map_or(f64::INFINITY, |out| score(&candidate, &moments, out));
        Ok(Scored { candidate, moments, output, score })
    }
}

/// A candidate with the rule's output for it.
#[derive(Clone, Debug)]
pub(super) struct Scored {
    pub(super) candidate: Candidate,
    pub(super) moments: Moments,
    /// None if the output was not finite.
    pub(super) output: Option<Vec<f64>>,
    /// Never NaN, and infinite only if there is no `output`.
    pub(super) score: f64,
}

/// The ratio of `output`, less a slack for rounding at least as wide as `byzopt::SubsetCheck`'s.
/// Without it the search would end at rows that differ only in their last bits, and measure
/// rounding. The score only guides the search: the kernel gives the verdict.
fn score(candidate: &Candidate, moments: &Moments, output: &[f64]) -> f64 {
    if moments.largest > OVERFLOW_RISK {
        let shrunk = Candidate { points: &candidate.points * f64::EPSILON, ..candidate.clone() };
        let output: Vec<f64> = output.iter().map(|value| value * f64::EPSILON).collect();
        return score(&shrunk, &shrunk.honest_moments(), &output);
    }
    let rounding = f64::EPSILON * moments.largest + f64::MIN_POSITIVE;
    let slack = (candidate.n() + 5) as f64 * (candidate.d() as f64).sqrt() * rounding;
    let error = distance(output, moments.mean.as_slice());
    ((error - slack) / (moments.spread + slack)).max(0.0).powi(2).min(f64::MAX)
}
