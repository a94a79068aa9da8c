//! Runs with stale gradients, for the claims about AFBO.

use byzopt_fed::{Point, Settings, Simulation, Xyz};
use num_rational::BigRational;

use super::scalar_problem::Scalar;
use crate::claims::types::*;
use crate::rational::whole;

pub(crate) type Run = Simulation<f64, Scalar>;

/// AFBO with staleness in x alone. On the unit problem its inner loops are fresh and exact, so a
/// client sends ∇Φ at the point that it last received, plus noise.
pub(crate) fn outer_only(
    step: f64,
    staleness: u64,
    quorum: usize,
    seed: u64,
) -> Fallible<Settings> {
    let mut settings = Settings::new("afbo(terms=0)".parse()?, Xyz { x: step, y: 1.0, z: 1.0 });
    let timing = &mut settings.timing;
    (timing.median, timing.inner) = (1.0, false);
    (timing.outer_staleness, timing.quorum, settings.seed) = (staleness, Some(quorum), seed);
    Ok(settings)
}

/// A run from (x, y) that averages the messages, before its first round.
pub(crate) fn start(
    clients: Vec<Scalar>,
    (x, y): (f64, f64),
    settings: &Settings,
) -> Fallible<Run> {
    let point = Point::start(vec![x], vec![y]);
    Ok(Simulation::new(clients, point, "mean".parse()?, settings)?.sequential())
}

/// x before the first round and after each. A run that diverged stays where it was.
pub(crate) fn path(mut run: Run, rounds: usize) -> Fallible<Vec<f64>> {
    let mut path = vec![run.server().point().x[0]];
    for _ in 0..rounds {
        run.run(1)?;
        path.push(run.server().point().x[0]);
    }
    Ok(path)
}

/// Gradient descent on x²/2 from rest at 1, with step ½ and every gradient `age` steps old. It
/// gives x before the first step and after each.
pub(crate) fn delayed_descent(age: usize, steps: usize) -> Vec<BigRational> {
    let mut path = vec![whole(1)];
    for step in 0..steps {
        path.push(&path[step] - &path[step.saturating_sub(age)] / whole(2));
    }
    path
}
