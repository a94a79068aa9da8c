//! `smea`: the mean of the n − f rows whose covariance has the least top eigenvalue.
//!
//! κ = 4f/(n − 2f) (proof in docs/theory/guarantees.md). The rule is from Allouah et al. 2023. Of
//! sets that are equally good up to rounding it takes the lexicographically first. Cost: O(n²d),
//! then a pruned search of the subsets that does not depend on d.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 5.0, 6.0, 7.0, 20.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "smea", 2)?, [6.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

mod search;

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::guarantee::kappa_lower_bound;
use crate::passes::{Passes, Point};

/// The limit on C(n + 1, f + 1)·(n − f)²: the nodes of an unpruned search, times the work for each.
const MAX_WORK: f64 = 1e11;

pub(super) struct Smea;

fn is_affordable(n: usize, f: usize) -> bool {
    let honest = (n - f) as f64;
    let grow = |work: f64, k: usize| {
        Some(work * (honest + k as f64) / k as f64).filter(|&work| work <= MAX_WORK)
    };
    f == 0 || (1..=f + 1).try_fold(honest * honest, grow).is_some()
}

impl RuleDefinition for Smea {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        if !is_affordable(n, f) {
            let most = (1..f).take_while(|&f| is_affordable(n, f)).count();
            return Err(Error::RowCount(format!(
                "`smea` searches subsets of the rows, and its limit at n={n} is f={most}, but f={f}"
            )));
        }
        Ok(Guarantee::at_most(4.0 * kappa_lower_bound(n, f)?, "4f/(n-2f)"))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let chosen = match context.f() {
            0 => (0..passes.n()).collect(),
            f => search::best_subset(&passes.pairs()?, passes.n() - f)?,
        };
        passes.move_to(Point::Mean(&chosen))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        N::with_roots(rows, |rows| {
            let top_eigenvalue = |subset: &[usize]| {
                let members: Vec<Vec<f64>> = subset.iter().map(|&i| rows[i].clone()).collect();
                naive::principal_component(&members, &vec![1.0; subset.len()]).0
            };
            naive::mean_of(rows, &naive::best_subset(rows.len(), rows.len() - f, top_eigenvalue))
        })
    }
}
