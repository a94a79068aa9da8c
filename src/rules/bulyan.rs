//! `bulyan`: Krum picks n − 2f rows one by one, without replacement; then, in each coordinate, the
//! mean of the n − 4f picked values nearest to their median. It needs n ≥ 4f + 3.
//!
//! With s rows left, a score counts s − f − 2 neighbours and at least one, as Flower does. The rule
//! is from El Mhamdi et al. 2018. Ties go to the lowest index. Cost: O(n²d + n³).
//!
//! With h = n − f, k = n − 4f, j = ⌈n/2⌉ − 2f and b = min(f, k), the root of κ is
//! 2√(f/k) + (b/k)·(2√((h − j)/j) + √(h/(f + b))) (proof in docs/theory/guarantees.md).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 1e30], 7)?;
//! assert_eq!(byzopt::aggregate(&rows, "bulyan", 1)?, [2.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{
    Context, Error, Guarantee, Outcome, RuleDefinition, limit_rows, require_rows,
};
use super::krum;
use super::naive::{self, Number};
use crate::floats::{Magnitude, argmin};
use crate::passes::{Pairs, Passes, Point, Transform};

/// The picks take n³/3 additions.
const MAX_ROWS: usize = 2048;

pub(super) struct Bulyan;

fn neighbours(left: usize, f: usize) -> usize {
    left.saturating_sub(f + 2).max(1)
}

impl RuleDefinition for Bulyan {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        require_rows("bulyan", f.saturating_mul(4).saturating_add(3), n, f)?;
        limit_rows("bulyan", MAX_ROWS, n)?;
        let (kept, beside_median) = (n - 4 * f, n.div_ceil(2) - 2 * f);
        let hostile = f.min(kept);
        let ratio = |top: usize, bottom: usize| top as f64 / bottom as f64;
        // The farthest that a kept attacker can be from the honest mean, in standard deviations.
        let reach = 2.0 * ratio(n - f - beside_median, beside_median).sqrt()
            + ratio(n - f, (f + hostile).max(1)).sqrt();
        let root = 2.0 * ratio(f, kept).sqrt() + ratio(hostile, kept) * reach;
        let source = "(2 sqrt(f/k) + (b/k)(2 sqrt((h-j)/j) + sqrt(h/(f+b))))^2 with h = n-f, \
            k = n-4f, j = ceil(n/2)-2f, b = min(f,k)";
        Ok(Guarantee::at_most(root * root, source))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let (n, f) = (passes.n(), context.f());
        let unscaled = picks(&passes.pairs()?, f)?.into_iter().map(|row| (row, 1.0));
        passes.transform(Transform::Scale(unscaled.collect()))?;
        passes.move_to(Point::MeanNearMedian { keep: n - 4 * f })?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        let at = |indices: &[usize]| indices.iter().map(|&i| rows[i].clone()).collect::<Vec<_>>();
        let (mut left, mut picked): (Vec<usize>, _) = ((0..rows.len()).collect(), Vec::new());
        while left.len() > 2 * f {
            let best = krum::naive_ranking(&at(&left), neighbours(left.len(), f))[0];
            picked.push(left.remove(best));
        }
        picked.sort_unstable();
        Some(naive::mean_near_median(&at(&picked), rows.len() - 4 * f))
    }
}

/// The picked rows, in ascending order.
fn picks(pairs: &Pairs, f: usize) -> Result<Vec<usize>, Error> {
    let n = pairs.n();
    let mut table = pairs.tabulate((Magnitude::ZERO, 0), n, |i, others| {
        others.iter_mut().zip(0..).for_each(|(other, j)| *other = (pairs.get(i, j), j));
        others.swap(i, n - 1);
        others[..n - 1].sort_unstable();
    })?;
    // Each row that is left. Its part of the table starts with the others that are left, from the
    // nearest to the farthest.
    let mut left: Vec<_> = table.chunks_mut(n).enumerate().collect();
    let mut picked = Vec::new();
    while left.len() > 2 * f {
        let remaining = left.len() - 1;
        let count = neighbours(left.len(), f).min(remaining);
        let scores = left.iter().map(|(_, others)| others[..count].iter().map(|n| n.0).sum());
        let (best, _) = left.remove(argmin(&scores.collect::<Vec<_>>()));
        for (_, others) in &mut left {
            let place = others.iter().position(|&(_, j)| j == best).expect("it was left");
            others.copy_within(place + 1..remaining, place);
        }
        picked.push(best);
    }
    picked.sort_unstable();
    Ok(picked)
}
