//! `meamed`: in each coordinate, the mean of the n − f values nearest to the median.
//!
//! κ = 4·f/(n − f)·(1 + κ of `cwmed`) (proof in docs/theory/guarantees.md). The rule is from Xie et
//! al. 2018. Ties go to the lowest index. Cost: O(d·n·log²n), a vector of columns at a time.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 4.0, 9.0, 1e30], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "meamed", 1)?, [4.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::cwmed::Cwmed;
use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::passes::{Passes, Point};

pub(super) struct Meamed;

impl RuleDefinition for Meamed {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let kappa = |of_median| 4.0 * f as f64 / (n - f) as f64 * (1.0 + of_median);
        Ok(Cwmed.guarantee(n, f)?.derive(kappa, "4f/(n-f) (1 + cwmed's kappa)"))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        passes.move_to(Point::MeanNearMedian { keep: passes.n() - context.f() })?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        Some(naive::mean_near_median(rows, rows.len() - f))
    }
}
