//! The checks shared by Theorem 1 and Corollary 1: an instance meets the assumptions, every output
//! errs on it, and the server cannot tell its two scenarios apart.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::honest_clients::{Derivatives, HonestClients};
use super::statistics::{max_or_nan, mean_and_variance};
use crate::claims::types::*;
use crate::instances::{LowerBound, Problem};

/// The variance of the clients' gradients over ζ² + B²‖their mean‖², from one column of values for
/// each coordinate. Assumption 8 wants at most 1.
fn dissimilarity(columns: &[Vec<f64>], (zeta, b): (f64, f64)) -> f64 {
    let (mut variance, mut allowed, mut size) = (0.0, zeta * zeta, 0.0);
    for column in columns {
        let (centre, of_column) = mean_and_variance(column);
        variance += of_column;
        allowed += (b * centre).powi(2);
        size += centre * centre;
    }
    // Equal values have a variance of the order of their rounding error, squared.
    variance / (allowed + 1e-20 * size + f64::MIN_POSITIVE)
}

/// Tests Assumptions 1, 2 and 8 at random points of every size, in both scenarios of each instance.
pub(crate) fn assumptions(
    instances: &[LowerBound],
    rng: &mut ChaCha8Rng,
) -> Fallible<Vec<Finding>> {
    const QUANTITIES: [&str; 5] = ["∇f", "∇Φ", "∇_y g", "∇²_yy g", "∇²_xy g"];
    let (mut worst, mut flattest, mut steepest) = ([0.0; 5], f64::INFINITY, 0.0);
    for (instance, scenario) in
        instances.iter().flat_map(|each| each.scenarios().map(|one| (each, one)))
    {
        let (given, mut honest) = (instance.heterogeneity, HonestClients::of(scenario));
        let (upper, lower) = ((given.zeta_f, given.b_f), (given.zeta_g, given.b_g));
        let lipschitz = (1.0 + given.b_f * given.b_f) * (1.0 + 3.0 * instance.bound().sqrt());
        for _ in 0..50 {
            let [x, y] =
                [(); 2].map(|()| rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-2..4)));
            let clients = honest.at(x, y)?;
            let column = |of: fn(&Derivatives) -> f64| clients.iter().map(of).collect::<Vec<_>>();
            let shares = [
                dissimilarity(&[column(|c| c.upper_x), column(|c| c.upper_y)], upper),
                dissimilarity(&[honest.hypergradients(x)?], upper),
                dissimilarity(&[column(|c| c.lower_y)], lower),
                dissimilarity(&[column(|c| c.hessian)], lower),
                dissimilarity(&[column(|c| c.cross)], lower),
            ];
            worst = std::array::from_fn(|index| max_or_nan(worst[index], shares[index]));
            for client in &clients {
                flattest = flattest.min(client.hessian);
                steepest = max_or_nan(steepest, client.upper_y.abs() / lipschitz);
            }
        }
    }
    let limit = 1.0 + 1e-9;
    let variances = QUANTITIES.into_iter().zip(worst).map(|(name, share)| {
        Finding::new(format!("variance of {name} over ζ² + B²‖mean‖²"), share, AtMost, limit)
    });
    let others = [
        Finding::new("|∇_y f| over its Lipschitz constant", steepest, AtMost, limit),
        Finding::new("least curvature of a client's g", flattest, Exceeds, 0.0),
    ];
    Ok(variances.chain(others).collect())
}

/// The least over x of the worse scenario's ‖∇Φ(x)‖², by bisection. Both hypergradients rise with
/// x, so the best x is where they are opposite.
pub(crate) fn min_max_error(instance: &LowerBound) -> Fallible<f64> {
    let mut sides = instance.scenarios().map(HonestClients::of);
    let (mut low, mut high, mut error) = (-1e6, 1e6, f64::NAN);
    for _ in 0..80 {
        let (x, mut gradients) = ((low + high) / 2.0, [0.0; 2]);
        for (side, gradient) in sides.iter_mut().zip(&mut gradients) {
            (*gradient, _) = mean_and_variance(&side.hypergradients(x)?);
        }
        (low, high) = if gradients[0] + gradients[1] > 0.0 { (low, x) } else { (x, high) };
        error = max_or_nan(gradients[0].powi(2), gradients[1].powi(2));
    }
    Ok(error)
}

/// Runs each solver in both scenarios, with noise, and counts the rounds whose messages differ.
pub(crate) fn transcripts(instances: &[LowerBound], attack: &str, seed: u64) -> Fallible<Finding> {
    let (rule, attack, mut differing) = ("nnm+cwtm".parse()?, attack.parse()?, 0);
    for instance in instances {
        for solver in ["br-fedbi", "br-fedbim", "br-fedbip"] {
            let [first, second] = instance.noisy(0.5)?.scenarios();
            let mut settings = first.settings(solver.parse()?);
            settings.seed = seed;
            let mut first = first.simulate(&rule, attack, &settings)?;
            let mut second = second.simulate(&rule, attack, &settings)?;
            for _ in 0..20 {
                first.run(1)?;
                second.run(1)?;
                differing += u32::from(first.messages() != second.messages());
            }
        }
    }
    Ok(Finding::new("rounds in which the two transcripts differ", differing.into(), Equal, 0.0))
}
