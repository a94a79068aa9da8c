//! `caf`: the covariance bound-agnostic filter (Allouah et al. 2025).
//!
//! Every row starts with weight 1. Each step finds the top eigenvector of the weighted covariance,
//! and multiplies a row's weight by 1 − τ/τ_max, where τ is its squared coordinate along that vector
//! and τ_max the greatest among rows that have weight. The steps go on while the weights sum to more
//! than n − 2f. The output is the weighted mean of the step with the least eigenvalue; the first on
//! a tie. No κ is stated for f ≥ 1. Cost: O(n²d), then steps that do not depend on d.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[2.0, 2.0, 2.0, 2.0, 1e30], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "caf", 1)?, [2.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

mod lanczos;
mod symmetric;

use self::symmetric::{Symmetric, dot};
use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition, limit_rows};
use super::mean::Mean;
use super::naive::{self, Number};
use crate::floats::Magnitude;
use crate::passes::{Pairs, Passes, Point};

/// Attackers can force f steps, each with dozens of products with an n × n matrix.
const MAX_ROWS: usize = 2048;

pub(super) struct Caf;

impl RuleDefinition for Caf {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        limit_rows("caf", MAX_ROWS, n)?;
        if f == 0 { Mean.guarantee(n, f) } else { Ok(Guarantee::Unknown) }
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        if context.f() == 0 {
            return Mean.run(passes, context);
        }
        // A residual far below the rounding of the distances would gain nothing.
        let tolerance = (passes.precision().epsilon / 100.0).max(1e-14);
        let weights = filter(&passes.pairs()?, context.f(), tolerance)?;
        let roots: Vec<f64> = weights.into_iter().map(f64::sqrt).collect();
        passes.move_to(Point::WeightedMean { roots: &roots, current_weight: None })?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        N::with_roots(rows, |rows| {
            let mut weights = vec![1.0; rows.len()];
            let mut best = (f64::INFINITY, naive::mean(rows));
            while weights.iter().sum::<f64>() > (rows.len() - 2 * f) as f64 {
                let (value, coordinates) = naive::principal_component(rows, &weights);
                if value < best.0 {
                    best = (value, naive::weighted_mean(rows, &weights));
                }
                let active = coordinates.iter().zip(&weights).filter(|&(_, &weight)| weight > 0.0);
                let farthest = active.fold(0.0, |most, (along, _)| along.abs().max(most));
                for (weight, along) in weights.iter_mut().zip(coordinates) {
                    *weight *= (1.0 - (along / farthest).powi(2)).max(0.0);
                }
            }
            best.1
        })
    }
}

/// The weights of the best step.
fn filter(pairs: &Pairs, f: usize, tolerance: f64) -> Result<Vec<f64>, Error> {
    let n = pairs.n();
    let (mut weights, mut best) = (vec![1.0; n], None::<(Magnitude, Vec<f64>)>);
    while weights.iter().sum::<f64>() > (n - 2 * f) as f64 {
        let active: Vec<usize> = (0..n).filter(|&i| weights[i] > 0.0).collect();
        let (value, coordinates) = principal_component(pairs, &active, &weights, tolerance)?;
        if best.as_ref().is_none_or(|(least, _)| value < *least) {
            best = Some((value, weights.clone()));
        }
        let farthest =
            coordinates.iter().fold(f64::MIN_POSITIVE, |most, along| along.abs().max(most));
        if farthest == f64::MIN_POSITIVE {
            break;
        }
        for (&i, along) in active.iter().zip(coordinates) {
            weights[i] *= 1.0 - (along / farthest).powi(2);
        }
    }
    Ok(best.map_or(weights, |(_, weights)| weights))
}

/// The top eigenvalue of the weighted covariance of the `active` rows, and their coordinates along
/// its eigenvector, up to a common factor.
fn principal_component(
    pairs: &Pairs,
    active: &[usize],
    weights: &[f64],
    tolerance: f64,
) -> Result<(Magnitude, Vec<f64>), Error> {
    let size = active.len();
    let unit = active.iter().map(|&j| pairs.get(active[0], j)).max().unwrap_or(Magnitude::ZERO);
    if unit.is_zero() {
        return Ok((unit, Vec::new()));
    }
    let total: f64 = weights.iter().sum();
    let shares: Vec<f64> = active.iter().map(|&i| weights[i] / total).collect();
    let mut gram = Symmetric::new(size, |i, j| (pairs.get(active[i], active[j]) / unit).to_f64())?;

    // Double centring turns squared distances into the products of the deviations from the mean.
    let means = gram.times_in_order(&shares);
    let overall = dot(&means, &shares);
    gram.update(|i, j, entry| 0.5 * (means[i] + means[j] - overall - entry));
    let roots: Vec<f64> = shares.iter().map(|share| share.sqrt()).collect();
    let weigh = |vector: &[f64]| vector.iter().zip(&roots).map(|(a, b)| a * b).collect::<Vec<_>>();
    let project = |vector: &[f64]| gram.times(&weigh(vector));
    let (value, vector) =
        lanczos::top_eigenpair(size, tolerance, |vector| weigh(&project(vector)))?;
    // Copies of the farthest row have to lose all their weight with it.
    Ok((unit * value.max(0.0), gram.times_in_order(&weigh(&vector))))
}
