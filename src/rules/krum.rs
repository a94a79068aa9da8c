//! `krum`: the row with the least sum of squared distances to its n − f − 1 nearest others, as the
//! BR-FedBi paper defines it. `variant=blanchard` counts n − f − 2, as Flower does.
//!
//! κ = (min(1 + r, √(2 + 2r)) + √r)², with r = f/(n − 2f), or (f + 1)/(n − 2f − 1) for the variant
//! (proofs in docs/theory/guarantees.md). Ties go to the lowest index. Cost: O(n²d).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 1.0, 3.0, 7.0, 8.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "krum", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition, require_rows};
use super::naive::{self, Number};
use crate::floats::{Magnitude, argmin};
use crate::grammar::Call;
use crate::passes::{Fault, Passes, Point};

pub(super) struct Krum {
    pub(super) is_blanchard: bool,
    /// The rule as its errors name it.
    pub(super) text: String,
}

impl Krum {
    pub(super) fn from_call(call: &mut Call) -> Result<Self, String> {
        let is_blanchard = call.choice("variant", &["paper", "blanchard"])? == "blanchard";
        Ok(Self { is_blanchard, text: call.text() })
    }

    pub(super) fn neighbours(&self, n: usize, f: usize) -> usize {
        n - f - 1 - usize::from(self.is_blanchard)
    }

    /// The most honest rows that a row's neighbourhood can lack, over the least that it holds. None
    /// if it may hold none: f equal attackers are then each other's neighbours, wherever they stand.
    pub(super) fn odds_of_missing(&self, n: usize, f: usize) -> Result<Option<f64>, Error> {
        if self.is_blanchard {
            require_rows(&self.text, f + 3, n, f)?;
        }
        let missed = f + usize::from(self.is_blanchard);
        let held = n - f - missed;
        Ok((held > 0).then(|| missed as f64 / held as f64))
    }

    pub(super) fn scores(
        &self,
        passes: &mut dyn Passes,
        f: usize,
    ) -> Result<Vec<Magnitude>, Fault> {
        let (pairs, count) = (passes.pairs()?, self.neighbours(passes.n(), f));
        Ok(pairs.map_rows(|i| pairs.sum_of_nearest(i, count)))
    }
}

impl RuleDefinition for Krum {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let Some(r) = self.odds_of_missing(n, f)? else { return Ok(Guarantee::NotRobust) };
        let kappa = ((1.0 + r).min((2.0 + 2.0 * r).sqrt()) + r.sqrt()).powi(2);
        let source = if self.is_blanchard {
            "(min(1+r, sqrt(2+2r)) + sqrt(r))^2 with r = (f+1)/(n-2f-1)"
        } else {
            "(min(1+r, sqrt(2+2r)) + sqrt(r))^2 with r = f/(n-2f)"
        };
        Ok(Guarantee::at_most(kappa, source))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let best = argmin(&self.scores(passes, context.f())?);
        passes.move_to(Point::Row(best))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        Some(rows[naive_ranking(rows, self.neighbours(rows.len(), f))[0]].clone())
    }
}

/// The rows from the best score over this many `neighbours` to the worst.
pub(super) fn naive_ranking<N: Number>(rows: &[Vec<N>], neighbours: usize) -> Vec<usize> {
    let score = |row: &Vec<N>| {
        // The nearest is the row itself, or a copy, and adds nothing.
        let nearest = naive::by_distance(rows, row).into_iter().take(neighbours + 1);
        naive::sum(nearest.map(|j| naive::squared_distance(row, &rows[j])))
    };
    naive::ranking(&rows.iter().map(score).collect::<Vec<N>>())
}
