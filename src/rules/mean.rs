//! `mean`: the plain average, summed in `f64`.
//!
//! κ = 0 at f = 0. Otherwise there is none: one row moves the output anywhere. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 6.0], 3)?;
//! assert_eq!(byzopt::aggregate(&rows, "mean", 0)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::Entry;
use super::definition::{Outcome, Part, RuleBody, RuleFacts};
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::average::write_mean;
use crate::engine::source::Source;
use crate::error::Error;
use crate::guarantee::Guarantee;
use crate::memory;
use crate::real::Real;

pub(super) const ENTRY: Entry = Entry { name: "mean", build: |_| Ok(Part::rule(Mean)) };

pub(super) struct Mean;

impl RuleFacts for Mean {
    fn text(&self) -> String {
        ENTRY.name.into()
    }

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
}

impl RuleBody for Mean {
    fn tuned<T: Real>(&self, source: &Source<T>, _: &Context, out: &mut [T]) -> Outcome {
        write_mean(source, &memory::collect(0..source.n())?, out)?;
        Ok(None)
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        Some(naive::mean(rows))
    }
}
