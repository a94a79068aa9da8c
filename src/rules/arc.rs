//! `arc+`: adaptive robust clipping. The ⌊2f(n − f)/n⌋ longest rows are shortened to the length of
//! the next one.
//!
//! In front of a κ-robust rule it gives κ + 2f/(n − 2f) (Allouah et al. 2025; proof in
//! docs/theory/guarantees.md). Ties do not matter. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0f32, 4.0, 1e30], 3)?;
//! assert_eq!(byzopt::aggregate(&rows, "arc+mean", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::clip::{clipping, norms};
use super::definition::{Context, Guarantee, StageDefinition};
use super::naive::{self, Number};
use crate::memory;
use crate::passes::{Fault, Passes};

pub(super) struct Arc;

/// The rank, from the shortest, of the row whose length is the radius.
fn radius_rank(n: usize, f: usize) -> usize {
    n - 1 - 2 * f * (n - f) / n
}

impl StageDefinition for Arc {
    fn guarantee(&self, inner: Guarantee, n: usize, f: usize) -> Guarantee {
        inner.derive(
            |kappa| kappa + 2.0 * f as f64 / (n - 2 * f) as f64,
            "the rule's kappa + 2f/(n-2f); Allouah et al. 2025",
        )
    }

    fn depends_on_origin(&self) -> bool {
        true
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Result<(), Fault> {
        let norms = norms(passes)?;
        let rank = radius_rank(passes.n(), context.f());
        let radius = *memory::collect(norms.iter().copied())?.select_nth_unstable(rank).1;
        Ok(passes.transform(clipping(&norms, radius)?)?)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<Vec<N>>> {
        let shortest_first = naive::by_distance(rows, &vec![N::zero(); rows[0].len()]);
        let limit = shortest_first[radius_rank(rows.len(), f)];
        let row = |i: usize| {
            N::with_roots(rows, |rows| naive::clipped(&rows[i], naive::norm(&rows[limit])))
        };
        (0..rows.len()).map(row).collect()
    }
}
