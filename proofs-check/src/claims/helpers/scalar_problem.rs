//! The scalar problem behind the claims about AFBO:
//!
//! ```text
//! g = a·y²/2 − b·xy + noise·y          f = w·y²/2 + s·y + noise·x
//! ```

use byzopt_fed::{Batch, Lower, Oracle, OracleError, Point, Settings, Simulation, Upper, Xyz};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::claims::types::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar {
    pub(crate) a: f64,
    pub(crate) b: f64,
    pub(crate) w: f64,
    pub(crate) s: f64,
    /// The standard deviations of the noise in g and in f.
    pub(crate) lower_noise: f64,
    pub(crate) upper_noise: f64,
}

/// y*(x) = x and Φ(x) = x²/2, so every constant is 1.
pub(crate) const UNIT: Scalar =
    Scalar { a: 1.0, b: 1.0, w: 1.0, s: 0.0, lower_noise: 0.0, upper_noise: 0.0 };

pub(crate) type Run = Simulation<f64, Scalar>;

/// AFBO on [`UNIT`] with staleness in x alone. Its inner loops are fresh and exact, so a client
/// sends ∇Φ at the point that it pulled, plus noise.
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

fn noise(batch: &Batch, deviation: f64) -> f64 {
    if deviation > 0.0 { deviation * batch.rng().sample::<f64, _>(StandardNormal) } else { 0.0 }
}

impl Oracle<f64> for Scalar {
    fn lower(
        &mut self,
        x: &[f64],
        y: &[f64],
        batch: &Batch,
        out: Lower<f64>,
    ) -> Result<f64, OracleError> {
        let linear = noise(batch, self.lower_noise) - self.b * x[0];
        if let Some(gradient) = out.gradient {
            gradient[0] = self.a * y[0] + linear;
        }
        if let Some(product) = out.hessian_product {
            product[0] = self.a * out.direction[0];
        }
        if let Some(product) = out.cross_product {
            product[0] = -self.b * out.direction[0];
        }
        Ok((self.a * y[0] / 2.0 + linear) * y[0])
    }

    fn upper(
        &mut self,
        x: &[f64],
        y: &[f64],
        batch: &Batch,
        out: Upper<f64>,
    ) -> Result<f64, OracleError> {
        let slope = noise(batch, self.upper_noise);
        if let Some(gradient) = out.gradient_x {
            gradient[0] = slope;
        }
        if let Some(gradient) = out.gradient_y {
            gradient[0] = self.w * y[0] + self.s;
        }
        Ok((self.w * y[0] / 2.0 + self.s) * y[0] + slope * x[0])
    }
}
