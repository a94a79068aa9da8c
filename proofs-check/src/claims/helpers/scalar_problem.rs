//! A quadratic problem whose x and y are single numbers, and runs on it. One client has
//!
//! ```text
//! g = a·y²/2 − b·xy + noise·y          f = w·y²/2 + s·y + noise·x
//! ```
//!
//! In the Huber form of f, y²/2 turns linear beyond a radius.

use byzopt_fed::{Batch, Loss, Lower, Oracle, Point, Settings, Simulation, Upper, Xyz};
use num_rational::BigRational;

use crate::claims::types::Fallible;
use crate::instances::oracle::{batch_noise, fill};
use crate::rational::whole;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar {
    pub(crate) a: f64,
    pub(crate) b: f64,
    pub(crate) w: f64,
    pub(crate) s: f64,
    /// Where f turns linear in y; infinite for a quadratic f.
    pub(crate) huber_radius: f64,
    /// The standard deviations of the noise in g and in f.
    pub(crate) lower_noise: f64,
    pub(crate) upper_noise: f64,
}

/// y*(x) = x and Φ(x) = x²/2, so every constant is 1.
pub(crate) const UNIT: Scalar = Scalar {
    a: 1.0,
    b: 1.0,
    w: 1.0,
    s: 0.0,
    huber_radius: f64::INFINITY,
    lower_noise: 0.0,
    upper_noise: 0.0,
};

impl Oracle<f64> for Scalar {
    fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Lower<f64>) -> Loss {
        let mut draw = batch_noise(batch, self.lower_noise > 0.0);
        let linear = self.lower_noise * draw() - self.b * x[0];
        fill(&mut out.gradient, 0, || self.a * y[0] + linear);
        fill(&mut out.hessian_product, 0, || self.a * out.direction[0]);
        fill(&mut out.cross_product, 0, || -self.b * out.direction[0]);
        Ok((self.a * y[0] / 2.0 + linear) * y[0])
    }

    fn upper(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Upper<f64>) -> Loss {
        let mut draw = batch_noise(batch, self.upper_noise > 0.0);
        let slope = self.upper_noise * draw();
        fill(&mut out.gradient_x, 0, || slope);
        let clipped = y[0].clamp(-self.huber_radius, self.huber_radius);
        fill(&mut out.gradient_y, 0, || self.w * clipped + self.s);
        Ok(self.w * clipped * (y[0] - clipped / 2.0) + self.s * y[0] + slope * x[0])
    }
}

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
