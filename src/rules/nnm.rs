//! `nnm+`: nearest-neighbour mixing. Each row becomes the mean of its n − f nearest rows, itself
//! included, before the rule that follows sees it.
//!
//! In front of a κ-robust rule it gives 8·f/(n − f)·(κ + 1) (Allouah et al. 2023; proof in
//! docs/theory/guarantees.md). Ties go to the lowest index. Cost: O(n²d).
//!
//! With weights, a row becomes the weighted mean of the mass 1 − ω that is nearest to it, and the
//! factor is 8·ω/(1 − ω) (docs/theory/weights.md).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 2.0, 6.0, 1e30], 4)?;
//! assert_eq!(byzopt::aggregate(&rows, "nnm+krum", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, StageDefinition};
use super::naive::{self, Number};
use crate::passes::{Fault, Pairs, Passes, Transform};
use crate::weights::Weights;

pub(super) struct Nnm;

impl StageDefinition for Nnm {
    fn guarantee(&self, inner: Guarantee, n: usize, f: usize) -> Guarantee {
        inner.derive(
            |kappa| 8.0 * f as f64 / (n - f) as f64 * (kappa + 1.0),
            "8f/(n-f) (1 + the rule's kappa); Allouah et al. 2023",
        )
    }

    fn weighted_guarantee(&self, inner: Guarantee, omega: f64) -> Option<Guarantee> {
        Some(inner.derive(
            |kappa| 8.0 * omega / (1.0 - omega) * (kappa + 1.0),
            "8w/(1-w) (1 + the rule's kappa), with w the share of the f heaviest",
        ))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Result<(), Fault> {
        let (size, pairs) = (passes.n() - context.f(), passes.pairs()?);
        if let Some(weights) = passes.weights() {
            let shares = nearest_mass(&pairs, &weights, context.f())?;
            return Ok(passes.transform(Transform::Blend(shares))?);
        }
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

/// For each row, the share of every row in its neighbourhood.
fn nearest_mass(pairs: &Pairs, weights: &Weights, f: usize) -> Result<Vec<f64>, Error> {
    let (n, kept) = (pairs.n(), weights.total() - weights.hostile_mass(f));
    pairs.tabulate(0.0, n, |i, shares| {
        let (mut nearest_first, mut left) = (Vec::from_iter(0..n), kept);
        nearest_first.sort_by_key(|&j| pairs.get(i, j));
        for j in nearest_first {
            let taken = weights.masses()[j].min(left);
            (shares[j], left) = (taken / kept, left - taken);
        }
    })
}
