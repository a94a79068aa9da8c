//! `cwmed`: the median of each coordinate; the midpoint of the middle two for even n.
//!
//! κ = q/(n − f − q) with q = ⌊(n − 1)/2⌋, and that is attained (proof in
//! docs/theory/guarantees.md). The rule is from Yin et al. 2018. Cost: O(d·n·log²n), a vector of
//! columns at a time.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 4.0, 8.0], 4)?;
//! assert_eq!(byzopt::aggregate(&rows, "cwmed", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::passes::{Passes, Point};

pub(super) struct Cwmed;

/// The median is the trimmed mean that drops this many values from each end.
pub(super) fn trimmed(n: usize) -> usize {
    (n - 1) / 2
}

impl RuleDefinition for Cwmed {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let kappa = trimmed(n) as f64 / (n - f - trimmed(n)) as f64;
        Ok(Guarantee::at_most(kappa, "q/(n-f-q) with q = floor((n-1)/2); tight"))
    }

    fn run(&self, passes: &mut dyn Passes, _: &Context) -> Outcome {
        passes.move_to(Point::TrimmedMean { trimmed: trimmed(passes.n()) })?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        let (lower, upper) = ((rows.len() - 1) / 2, rows.len() / 2);
        let midpoint = |sorted: &[N]| (sorted[lower].clone() + sorted[upper].clone()) / N::count(2);
        Some(naive::per_column(rows, midpoint))
    }
}
