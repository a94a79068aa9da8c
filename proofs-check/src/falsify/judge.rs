//! The only place where the rule is called.

use byzopt::Error;

use super::candidate::{Candidate, Scored};
use super::options::Options;

/// A ratio this large shows that a rule is not robust, and a larger one only has longer numbers.
const CONCLUSIVE_RATIO: f64 = 1e9;

type Rule<'a> = dyn FnMut(&[Vec<f64>], usize) -> Result<Vec<f64>, Error> + 'a;

pub(super) struct Judge<'a> {
    rule: &'a mut Rule<'a>,
    pub(super) options: &'a Options,
    rows: Vec<Vec<f64>>,
    calls: usize,
}

impl<'a> Judge<'a> {
    pub(super) fn new(rule: &'a mut Rule<'a>, options: &'a Options) -> Self {
        Self { rule, options, rows: Vec::new(), calls: 0 }
    }

    pub(super) fn calls(&self) -> usize {
        self.calls
    }

    /// The score at which there is nothing left to learn. Robust rules have a κ of order n³ when
    /// n = 2f + 1, so it grows with the least κ that any rule can have.
    pub(super) fn conclusive_score(&self) -> f64 {
        let Options { n, f, kappa, .. } = *self.options;
        let least = byzopt::kappa_lower_bound(n, f).unwrap_or(0.0);
        let beyond_robust = CONCLUSIVE_RATIO.max(100.0 * least.powi(3));
        beyond_robust.max(2.0 * kappa.unwrap_or(0.0)).min(f64::MAX)
    }

    pub(super) fn score(&mut self, mut candidate: Candidate) -> Result<Scored, Error> {
        candidate.confine(self.options.range);
        self.options.restriction.inspect(|&restriction| candidate.restrict(restriction));
        candidate.seat(&mut self.rows);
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
        Ok(Scored::new(candidate, output))
    }
}
