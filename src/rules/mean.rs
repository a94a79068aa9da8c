//! `mean`: the plain average, summed in `f64`.
//!
//! κ = 0 at f = 0, with or without weights. Otherwise there is none: one row moves the output
//! anywhere. Cost: O(nd).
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

/// The recipe for the mean of all rows.
pub(super) enum Average {
    Plain(Vec<usize>),
    Weighted { roots: Vec<f64> },
}

impl Average {
    pub(super) fn of(passes: &dyn Passes) -> Result<Self, Error> {
        Ok(match passes.weights() {
            None => Self::Plain(memory::collect(0..passes.n())?),
            Some(weights) => {
                Self::Weighted { roots: weights.shares().into_iter().map(f64::sqrt).collect() }
            }
        })
    }

    pub(super) fn point(&self) -> Point<'_> {
        match self {
            Self::Plain(all) => Point::Mean(all),
            Self::Weighted { roots } => Point::WeightedMean { roots, current_weight: None },
        }
    }
}

impl RuleDefinition for Mean {
    fn guarantee(&self, _: usize, f: usize) -> Result<Guarantee, Error> {
        Ok(if f == 0 {
            Guarantee::at_most(0.0, "the mean of all rows")
        } else {
            Guarantee::NotRobust
        })
    }

    fn weighted_guarantee(&self, omega: f64) -> Option<Guarantee> {
        self.guarantee(1, usize::from(omega > 0.0)).ok()
    }

    fn is_beyond_repair(&self) -> bool {
        true
    }

    fn run(&self, passes: &mut dyn Passes, _: &Context) -> Outcome {
        passes.move_to(Average::of(passes)?.point())?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        Some(naive::mean(rows))
    }
}
