//! `meamed`: in each coordinate, the mean of the n − f values nearest to the median.
//!
//! κ = 4·f/(n − f)·(1 + κ of `cwmed`) (proof in docs/guarantees.md). The rule is from Xie et al.
//! 2018. Ties go to the lowest index. Cost: O(d·n·log²n), a vector of columns at a time.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 4.0, 9.0, 1e30], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "meamed", 1)?, [4.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::Entry;
use super::cwmed::Cwmed;
use super::definition::{Outcome, Part, RuleBody, RuleFacts};
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::around::mean_around_median;
use crate::engine::source::Source;
use crate::error::Error;
use crate::guarantee::Guarantee;
use crate::real::Real;

pub(super) const ENTRY: Entry = Entry { name: "meamed", build: |_| Ok(Part::rule(Meamed)) };

struct Meamed;

impl RuleFacts for Meamed {
    fn text(&self) -> String {
        ENTRY.name.into()
    }

    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let around = |kappa| 4.0 * f as f64 / (n - f) as f64 * (1.0 + kappa);
        Ok(Cwmed.guarantee(n, f)?.derive(around, "4f/(n-f) (1 + cwmed's kappa)"))
    }
}

impl RuleBody for Meamed {
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome {
        mean_around_median(source, source.n() - context.f(), out)?;
        Ok(None)
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        Some(naive::around_median(rows, rows.len() - f))
    }
}
