//! The one-step recursions for y and z that Lemmas 14 and 19 state, on one round of a solver.
//!
//! The problem is f = g = μy²/2 with one client, so y* = z* = 0, L_g = μ, ξ = 0 and x stays put.
//! Every number in the round is a short binary fraction, so the floats are exact.

use byzopt_fed::{Batch, Lower, Oracle, OracleError, Point, Settings, Simulation, Upper, Xyz};
use num_rational::BigRational;

use crate::claims::types::*;
use crate::instances::put;
use crate::rational::whole;

struct Bowl(f64);

impl Oracle<f64> for Bowl {
    fn lower(
        &mut self,
        _: &[f64],
        y: &[f64],
        _: &Batch,
        out: Lower<f64>,
    ) -> Result<f64, OracleError> {
        put(out.gradient, || self.0 * y[0]);
        put(out.hessian_product, || self.0 * out.direction[0]);
        put(out.cross_product, || 0.0);
        Ok(self.0 * y[0] * y[0] / 2.0)
    }

    fn upper(
        &mut self,
        _: &[f64],
        y: &[f64],
        _: &Batch,
        out: Upper<f64>,
    ) -> Result<f64, OracleError> {
        put(out.gradient_x, || 0.0);
        put(out.gradient_y, || self.0 * y[0]);
        Ok(self.0 * y[0] * y[0] / 2.0)
    }
}

#[derive(Clone, Copy)]
enum Variable {
    Y = 1,
    Z = 2,
}

/// Both sides of the recursion after one round from (y, z) = `start`, at the longest step allowed.
/// The printed form divides its second term by μ_g·L_g, and the proof by μ_g + L_g.
fn sides(
    solver: &str,
    variable: Variable,
    mu: f64,
    start: (f64, f64),
    as_printed: bool,
) -> Fallible<[BigRational; 2]> {
    let step = mu / 2.0;
    let mut settings = Settings::new(solver.parse()?, Xyz::all(step));
    (settings.momentum, settings.radius) = (Xyz::all(0.125), 1.0);
    let point = Point { x: vec![0.0], y: vec![start.0], z: vec![start.1] };
    let mut run = Simulation::new(vec![Bowl(mu)], point, "mean".parse()?, &settings)?;
    run.run(1)?;

    let point = run.server().point();
    let (before, after, direction) = match variable {
        Variable::Y => (start.0, point.y[0], mu * start.0),
        Variable::Z => (start.1, point.z[0], mu * (start.1 + start.0)),
    };
    let exact = |value: f64| BigRational::from_float(value).ok_or("a value is not finite");
    let (mu, step, direction) = (exact(mu)?, exact(step)?, exact(direction)?);
    let deviation = exact(run.messages()[0][variable as usize])? - &direction;
    let (product, sum) = (&mu * &mu, &mu + &mu);
    let right = (whole(1) - &product * &step / (whole(2) * &sum)) * exact(before)?.pow(2)
        - &step / if as_printed { &product } else { &sum } * direction.pow(2)
        + whole(12) * &sum * &step / &product * deviation.pow(2);
    Ok([exact(after)?.pow(2), right])
}

pub(crate) fn refute(solver: &str, trial: Trial) -> Checked {
    let [left_y, right_y] = sides(solver, Variable::Y, 0.5, (1.0, 0.0), trial.pick(true, false))?;
    let [left_z, right_z] =
        sides(solver, Variable::Z, 1.0, trial.pick((1.0, 0.0), (0.0, 1.0)), true)?;
    let findings = vec![
        Finding::exact(
            "part 1: ‖y¹ − y*‖² against its bound",
            &left_y,
            Relation::Exceeds,
            &right_y,
        ),
        Finding::exact(
            "part 2: ‖z¹ − z*‖² against its bound",
            &left_z,
            Relation::Exceeds,
            &right_z,
        ),
    ];
    let witness = Witness::new(
        "f = g = μy²/2 from y = 1, z = 0, with steps μ/2; μ = ½ in part 1 and 1 in part 2",
    );
    Ok(Observations { findings, witness: Some(witness) })
}
