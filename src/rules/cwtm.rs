//! `cwtm`: in each coordinate, the mean without the f smallest and the f largest values.
//!
//! κ = f/(n − 2f), the least that any rule can have (proof in docs/theory/guarantees.md). The rule
//! is from Yin et al. 2018. Cost: O(d·n·log²n), a vector of columns at a time.
//!
//! With weights it cuts the mass ω from each end, splitting the value at the cut, and
//! κ = ω/(1 − 2ω) (docs/theory/weights.md).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 4.0, 9.0, 1e30], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "cwtm", 1)?, [5.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::guarantee::kappa_lower_bound;
use crate::passes::{Passes, Point};
use crate::weights::Weights;

pub(super) struct Cwtm;

pub(super) fn point(weights: Option<&Weights>, f: usize) -> Point<'_> {
    weights.map_or(Point::TrimmedMean { trimmed: f }, |weights| Point::MiddleMass {
        masses: weights.masses(),
        cut: weights.hostile_mass(f),
    })
}

impl RuleDefinition for Cwtm {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        Ok(Guarantee::at_most(kappa_lower_bound(n, f)?, "f/(n-2f); tight, and optimal"))
    }

    fn weighted_guarantee(&self, omega: f64) -> Option<Guarantee> {
        let source = "w/(1-2w), with w the share of the f heaviest";
        Some(Guarantee::at_most(omega / (1.0 - 2.0 * omega), source))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        passes.move_to(point(passes.weights().as_ref(), context.f()))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        Some(naive_cwtm(rows, f))
    }
}

pub(super) fn naive_cwtm<N: Number>(rows: &[Vec<N>], f: usize) -> Vec<N> {
    let n = rows.len();
    naive::per_column(rows, |sorted| naive::sum(sorted[f..n - f].to_vec()) / N::count(n - 2 * f))
}
