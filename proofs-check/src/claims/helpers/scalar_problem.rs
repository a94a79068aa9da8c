//! A quadratic problem whose x and y are single numbers. One client has
//!
//! ```text
//! g = a·y²/2 − b·xy + noise·y          f = w·y²/2 + s·y + noise·x
//! ```

use byzopt_fed::{Batch, Lower, Oracle, Upper};

use crate::instances::noise::batch_noise;
use crate::instances::oracle::{OracleResult, fill};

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

impl Oracle<f64> for Scalar {
    fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Lower<f64>) -> OracleResult {
        let mut draw = batch_noise(batch, self.lower_noise > 0.0);
        let linear = self.lower_noise * draw() - self.b * x[0];
        fill(&mut out.gradient, 0, || self.a * y[0] + linear);
        fill(&mut out.hessian_product, 0, || self.a * out.direction[0]);
        fill(&mut out.cross_product, 0, || -self.b * out.direction[0]);
        Ok((self.a * y[0] / 2.0 + linear) * y[0])
    }

    fn upper(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Upper<f64>) -> OracleResult {
        let mut draw = batch_noise(batch, self.upper_noise > 0.0);
        let slope = self.upper_noise * draw();
        fill(&mut out.gradient_x, 0, || slope);
        fill(&mut out.gradient_y, 0, || self.w * y[0] + self.s);
        Ok((self.w * y[0] / 2.0 + self.s) * y[0] + slope * x[0])
    }
}
