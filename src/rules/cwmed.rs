//! `cwmed`: the median of each coordinate; the midpoint of the middle two for even n.
//!
//! κ = q/(n − f − q) with q = ⌊(n − 1)/2⌋, and that is attained (proof in
//! docs/theory/guarantees.md). The rule is from Yin et al. 2018. Cost: O(d·n·log²n), a vector of
//! columns at a time.
//!
//! With weights it is the value with at most half of the mass on either side, or the midpoint of two
//! such values, and κ = 1/(1 − 2ω) (docs/theory/weights.md).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 4.0, 8.0], 4)?;
//! assert_eq!(byzopt::aggregate(&rows, "cwmed", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::passes::{Passes, Point};
use crate::weights::Weights;

pub(super) struct Cwmed;

/// The median is the trimmed mean that drops this many values from each end.
fn trimmed(n: usize) -> usize {
    (n - 1) / 2
}

pub(super) fn point(weights: Option<&Weights>, n: usize) -> Point<'_> {
    // Masses are whole numbers, so the middle unit of mass lies within one value, or half in each
    // of two.
    weights.map_or(Point::TrimmedMean { trimmed: trimmed(n) }, |weights| Point::MiddleMass {
        masses: weights.masses(),
        cut: (weights.total() - 1.0) / 2.0,
    })
}

impl RuleDefinition for Cwmed {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let kappa = trimmed(n) as f64 / (n - f - trimmed(n)) as f64;
        Ok(Guarantee::at_most(kappa, "q/(n-f-q) with q = floor((n-1)/2); tight"))
    }

    fn weighted_guarantee(&self, omega: f64) -> Option<Guarantee> {
        let source = "1/(1-2w), with w the share of the f heaviest";
        Some(Guarantee::at_most(1.0 / (1.0 - 2.0 * omega), source))
    }

    fn run(&self, passes: &mut dyn Passes, _: &Context) -> Outcome {
        passes.move_to(point(passes.weights().as_ref(), passes.n()))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        let (lower, upper) = ((rows.len() - 1) / 2, rows.len() / 2);
        let midpoint = |sorted: &[N]| (sorted[lower].clone() + sorted[upper].clone()) / N::count(2);
        Some(naive::per_column(rows, midpoint))
    }
}
