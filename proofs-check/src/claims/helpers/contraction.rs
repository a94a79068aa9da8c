//! The one-step recursions for y and z that Lemmas 14 and 19 state, on one round of a solver.
//!
//! The problem has one client, with g = μy²/2 and f the Huber form of g. So y* = z* = 0, L_g = μ,
//! ξ = 0 and x stays put. f is μρ-Lipschitz, as Assumption 1 asks, and the round stays where f = g.
//! Every number in the round is a short binary fraction, so the floats are exact.

use byzopt_fed::{Point, Settings, Simulation, Xyz};
use num_rational::BigRational;

use super::scalar_problem::{Scalar, UNIT};
use crate::claims::types::{Exceeds, Fallible, Trial};
use crate::rational::whole;

/// Where f turns linear. It is also C_f/μ_g, the radius ρ of the ball that z is projected on.
const RADIUS: f64 = 2.0;

/// The numbers are the variables' places in a message.
#[derive(Clone, Copy)]
enum Variable {
    Y = 1,
    Z = 2,
}

/// Predicts that the recursion fails in a round from (y, z) = `start`, at the longest step allowed.
/// The printed form divides its second term by μ_g·L_g, and the restatement (222) by μ_g + L_g.
fn violation(
    trial: &mut Trial,
    solver: &str,
    variable: Variable,
    mu: f64,
    start: (f64, f64),
    as_printed: bool,
) -> Fallible {
    let step = mu / 2.0;
    let mut settings = Settings::new(solver.parse()?, Xyz::all(step));
    (settings.momentum, settings.radius) = (Xyz::all(0.125), RADIUS);
    let point = Point { x: vec![0.0], y: vec![start.0], z: vec![start.1] };
    let client = Scalar { a: mu, b: 0.0, w: mu, huber_radius: RADIUS, ..UNIT };
    let mut run = Simulation::new(vec![client], point, "mean".parse()?, &settings)?;
    run.run(1)?;

    let point = run.server().point();
    let (part, before, after, direction) = match variable {
        Variable::Y => ("part 1: ‖y¹ − y*‖²", start.0, point.y[0], mu * start.0),
        Variable::Z => ("part 2: ‖z¹ − z*‖²", start.1, point.z[0], mu * (start.1 + start.0)),
    };
    let exact = |value: f64| BigRational::from_float(value).ok_or("a value is not finite");
    let (mu, step, direction) = (exact(mu)?, exact(step)?, exact(direction)?);
    let deviation = exact(run.messages()[0][variable as usize])? - &direction;
    let (product, sum) = (&mu * &mu, &mu + &mu);
    let bound = (whole(1) - &product * &step / (whole(2) * &sum)) * exact(before)?.pow(2)
        - &step / if as_printed { &product } else { &sum } * direction.pow(2)
        + whole(12) * &sum * &step / &product * deviation.pow(2);
    trial.expect(&format!("{part} against its bound"), &exact(after)?.pow(2), Exceeds, &bound);
    Ok(())
}

/// A counterexample to each part of the lemma, in one round of `solver`.
pub(crate) fn refute(solver: &str, trial: &mut Trial) -> Fallible {
    trial.witness(
        "g = μy²/2 and its Huber form f, from y = 1, z = 0, with steps μ/2; μ = ½ in part 1 and 1 in part 2",
    );
    violation(trial, solver, Variable::Y, 0.5, (1.0, 0.0), trial.pick(true, false))?;
    violation(trial, solver, Variable::Z, 1.0, trial.pick((1.0, 0.0), (0.0, 1.0)), false)
}
