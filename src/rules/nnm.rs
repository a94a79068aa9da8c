//! `nnm+`: nearest-neighbour mixing. Each row becomes the mean of its n − f nearest rows, itself
//! included, before the rule that follows sees it.
//!
//! In front of a κ-robust rule it gives 8·f/(n − f)·(κ + 1) (Allouah et al. 2023; proof in
//! docs/theory/guarantees.md). Ties go to the lowest index. Cost: O(n²d).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 6.0, 1e30], 4)?;
//! assert_eq!(byzopt::aggregate(&rows, "nnm+krum", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Guarantee, StageDefinition};
use super::naive::{self, Number};
use crate::passes::{Fault, Passes, Transform};

pub(super) struct Nnm;

impl StageDefinition for Nnm {
    fn guarantee(&self, inner: Guarantee, n: usize, f: usize) -> Guarantee {
        inner.derive(
            |kappa| 8.0 * f as f64 / (n - f) as f64 * (kappa + 1.0),
            "8f/(n-f) (1 + the rule's kappa); Allouah et al. 2023",
        )
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Result<(), Fault> {
        let (size, pairs) = (passes.n() - context.f(), passes.pairs()?);
        let groups = pairs
            .tabulate(0, size, |i, group| group.copy_from_slice(&pairs.neighbourhood(i, size)))?;
        Ok(passes.transform(Transform::Mix { groups: &groups, size })?)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<Vec<N>>> {
        let mix =
            |row: &Vec<N>| naive::mean_of(rows, &naive::by_distance(rows, row)[..rows.len() - f]);
        Some(rows.iter().map(mix).collect())
    }
}
