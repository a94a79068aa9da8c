//! The checks shared by the claims on the lower bound: a problem meets the assumptions, every output
//! errs on an instance, and the server cannot tell its two scenarios apart.

use std::slice::from_mut;

use byzopt_fed::{Batch, Lower, Oracle, Upper};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::statistics::{max_or_nan, mean_and_variance};
use crate::claims::types::{AtMost, Equal, Exceeds, Fallible, Trial};
use crate::instances::{Heterogeneity, LowerBound, Problem};

/// One client's ∇_x f, ∇_y f, ∇_y g, ∇²_yy g and ∇²_xy g at one point.
#[derive(Clone, Copy, Default)]
struct Derivatives {
    upper_x: f64,
    upper_y: f64,
    lower_y: f64,
    hessian: f64,
    cross: f64,
}

/// The honest clients of a problem, seen through their oracles alone, so that no check depends on
/// the closed forms that the problem states.
struct HonestClients {
    oracles: Vec<Box<dyn Oracle<f64>>>,
    /// A factor on every client's g.
    lower_scale: f64,
}

/// The honest clients of a problem, and the constants with which they should meet the assumptions.
pub(crate) struct Declared {
    honest: HonestClients,
    heterogeneity: Heterogeneity,
    /// C_f, which bounds |∇_y f|.
    lipschitz: f64,
}

impl Declared {
    pub(crate) fn new(
        problem: &impl Problem,
        heterogeneity: Heterogeneity,
        lipschitz: f64,
    ) -> Self {
        Self { honest: HonestClients::of(problem, 1.0), heterogeneity, lipschitz }
    }

    /// Both scenarios of an instance, with every g multiplied by `lower_scale`.
    pub(crate) fn scenarios(
        instance: &LowerBound,
        lower_scale: f64,
        heterogeneity: Heterogeneity,
    ) -> [Self; 2] {
        let b_f = instance.heterogeneity.b_f;
        let lipschitz = (1.0 + b_f * b_f) * (1.0 + 3.0 * instance.bound().sqrt());
        instance.scenarios().map(|scenario| Self {
            honest: HonestClients::of(&scenario, lower_scale),
            heterogeneity,
            lipschitz,
        })
    }
}

fn mean(clients: &[Derivatives], of: impl Fn(&Derivatives) -> f64) -> f64 {
    clients.iter().map(of).sum::<f64>() / clients.len() as f64
}

impl HonestClients {
    fn of(problem: &impl Problem, lower_scale: f64) -> Self {
        let mut oracles = problem.oracles();
        oracles.drain(problem.attackers());
        Self { oracles, lower_scale }
    }

    fn at(&mut self, x: f64, y: f64) -> Fallible<Vec<Derivatives>> {
        let derive = |oracle: &mut Box<dyn Oracle<f64>>| {
            let (mut found, mut lower, mut upper) =
                (Derivatives::default(), Lower::default(), Upper::default());
            (lower.gradient, lower.direction) = (Some(from_mut(&mut found.lower_y)), &[1.0]);
            lower.hessian_product = Some(from_mut(&mut found.hessian));
            lower.cross_product = Some(from_mut(&mut found.cross));
            upper.gradient_x = Some(from_mut(&mut found.upper_x));
            upper.gradient_y = Some(from_mut(&mut found.upper_y));
            oracle.lower(&[x], &[y], &Batch::new(0, 1), lower)?;
            oracle.upper(&[x], &[y], &Batch::new(0, 1), upper)?;
            for of_lower in [&mut found.lower_y, &mut found.hessian, &mut found.cross] {
                *of_lower *= self.lower_scale;
            }
            Ok(found)
        };
        self.oracles.iter_mut().map(derive).collect()
    }

    /// Each client's ∇Φᵢ(x). g is quadratic, so one Newton step finds y*(x).
    fn hypergradients(&mut self, x: f64) -> Fallible<Vec<f64>> {
        let at_zero = self.at(x, 0.0)?;
        let hessian = mean(&at_zero, |client| client.hessian);
        let clients = self.at(x, -mean(&at_zero, |client| client.lower_y) / hessian)?;
        let response = -mean(&clients, |client| client.cross) / hessian;
        Ok(clients.iter().map(|client| client.upper_x + response * client.upper_y).collect())
    }
}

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

/// Tests the [`declared_assumptions`] of both scenarios of each instance, with its own constants.
pub(crate) fn assumptions(
    trial: &mut Trial,
    instances: &[LowerBound],
    rng: &mut ChaCha8Rng,
) -> Fallible {
    let scenarios = |each: &LowerBound| Declared::scenarios(each, 1.0, each.heterogeneity);
    declared_assumptions(trial, instances.iter().flat_map(scenarios), rng)
}

/// Tests Assumptions 1, 2 and 8 at random points of every size.
pub(crate) fn declared_assumptions(
    trial: &mut Trial,
    problems: impl IntoIterator<Item = Declared>,
    rng: &mut ChaCha8Rng,
) -> Fallible {
    const QUANTITIES: [&str; 5] = ["∇f", "∇Φ", "∇_y g", "∇²_yy g", "∇²_xy g"];
    let (mut worst, mut flattest, mut steepest) = ([0.0; 5], f64::INFINITY, 0.0);
    for Declared { mut honest, heterogeneity: given, lipschitz } in problems {
        let (upper, lower) = ((given.zeta_f, given.b_f), (given.zeta_g, given.b_g));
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
    for (name, share) in QUANTITIES.into_iter().zip(worst) {
        trial.expect(&format!("variance of {name} over ζ² + B²‖mean‖²"), share, AtMost, limit);
    }
    trial.expect("|∇_y f| over its Lipschitz constant", steepest, AtMost, limit);
    trial.expect("least curvature of a client's g", flattest, Exceeds, 0.0);
    Ok(())
}

/// The least over x of the worse scenario's ‖∇Φ(x)‖², by bisection. Both hypergradients rise with
/// x, so the best x is where they are opposite.
pub(crate) fn min_max_error(instance: &LowerBound) -> Fallible<f64> {
    scaled_min_max_error(instance, 1.0)
}

/// The [`min_max_error`] with every g multiplied by `lower_scale`.
pub(crate) fn scaled_min_max_error(instance: &LowerBound, lower_scale: f64) -> Fallible<f64> {
    let mut sides = instance.scenarios().map(|side| HonestClients::of(&side, lower_scale));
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
pub(crate) fn transcripts(trial: &mut Trial, instances: &[LowerBound], attack: &str) -> Fallible {
    let (rule, attack, mut differing) = ("nnm+cwtm".parse()?, attack.parse()?, 0);
    for instance in instances {
        for solver in ["br-fedbi", "br-fedbim", "br-fedbip"] {
            let [first, second] = instance.noisy(0.5)?.scenarios();
            let mut settings = first.settings(solver.parse()?);
            settings.seed = trial.seed;
            let mut first = first.simulate(&rule, attack, &settings)?;
            let mut second = second.simulate(&rule, attack, &settings)?;
            for _ in 0..20 {
                first.run(1)?;
                second.run(1)?;
                differing += u32::from(first.messages() != second.messages());
            }
        }
    }
    trial.expect("rounds in which the two transcripts differ", f64::from(differing), Equal, 0.0);
    Ok(())
}
