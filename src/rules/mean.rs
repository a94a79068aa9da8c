//! `mean`: the plain average, summed in `f64`.
//!
//! κ = 0 at f = 0. Otherwise there is none: one row moves the output anywhere. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 6.0], 3)?;
//! assert_eq!(byzopt::aggregate(&rows, "mean", 0)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::memory;
use crate::passes::{Passes, Point};

pub(super) struct Mean;

impl RuleDefinition for Mean {
    fn guarantee(&self, _: usize, f: usize) -> Result<Guarantee, Error> {
        Ok(if f == 0 {
            Guarantee::at_most(0.0, "the mean of all rows")
        } else {
            Guarantee::NotRobust
        })
    }

    fn is_beyond_repair(&self) -> bool {
        true
    }

    fn run(&self, passes: &mut dyn Passes, _: &Context) -> Outcome {
        passes.move_to(Point::Mean(&memory::collect(0..passes.n())?))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        Some(naive::mean(rows))
    }
}
