//! What is proved of an aggregator's stages and rule together, with or without weights.

use super::{Aggregator, Last};
use crate::error::Error;
use crate::floats::Real;
use crate::guarantee::Guarantee;
use crate::rules::with_weights;
use crate::weights::Weights;

impl<T: Real> Aggregator<T> {
    /// What is proved for `n` rows of which `f` may be Byzantine.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, or the rule cannot take this number of rows. With weights, also if there are not
    /// `n` of them, or the `f` heaviest hold half of their sum.
    pub fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        self.guarantee_with(self.weights_without(&[], n, f)?.as_ref(), n, f, None)
    }

    /// The guarantee for rows with these `weights`, or what is left of it if the last rule
    /// `achieved` less than its own.
    pub(super) fn guarantee_with(
        &self,
        weights: Option<&Weights>,
        n: usize,
        f: usize,
        achieved: Option<Guarantee>,
    ) -> Result<Guarantee, Error> {
        if let Some(weights) = weights {
            return self.weighted_guarantee(weights.hostile_share(f), achieved);
        }
        let is_beyond_repair = self.built_in().is_some_and(|rule| rule.is_beyond_repair());
        self.stages.guarantee(n, f, is_beyond_repair, |left| match (achieved, &self.last) {
            (Some(achieved), _) => Ok(achieved),
            (_, Last::BuiltIn(rule)) => rule.guarantee(left, f),
            (_, Last::Custom(rule)) => Ok(rule.guarantee(left, f)),
        })
    }

    pub(super) fn weighted_guarantee(
        &self,
        omega: f64,
        achieved: Option<Guarantee>,
    ) -> Result<Guarantee, Error> {
        let guarantee = self.built_in().and_then(|rule| {
            let last = achieved.or(rule.weighted_guarantee(omega))?;
            self.stages.weighted_guarantee(omega, rule.is_beyond_repair(), last)
        });
        guarantee.ok_or_else(|| {
            let (rule, others) = (self.stages.text() + &self.name, with_weights().join(", "));
            Error::Invalid(format!("`{rule}` takes no weights; these do: {others}"))
        })
    }

    /// Checks the weights against the `n` and `f` of a call, and gives those of the rows that are not
    /// `dropped`, if they differ.
    pub(super) fn weights_without(
        &self,
        dropped: &[usize],
        n: usize,
        f: usize,
    ) -> Result<Option<Weights>, Error> {
        let Some(weights) = &self.weights else { return Ok(None) };
        weights.require_honest_majority(n, f)?;
        weights.of_rows((0..n).filter(|row| dropped.binary_search(row).is_err()))
    }
}
