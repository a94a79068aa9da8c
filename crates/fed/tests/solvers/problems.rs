use byzopt::Real;
use byzopt_fed::{Batch, Lower, Oracle, OracleError, Upper};
use rand::RngExt;

/// In each coordinate g = a·y²/2 − xy and f = (y − 1)²/2 + c·x²/2. Noise shifts a and the 1.
#[derive(Clone, Debug, Default)]
pub struct Scalar {
    pub a: f64,
    pub c: f64,
    pub noise: f64,
    /// Every batch that was asked for, with whether it was a lower one.
    pub batches: Vec<(bool, Batch)>,
}

pub fn clients(curvatures: &[f64], noise: f64) -> Vec<Scalar> {
    curvatures.iter().map(|&a| Scalar { a, noise, ..Scalar::default() }).collect()
}

impl Scalar {
    fn draw(&mut self, lower: bool, batch: &Batch) -> f64 {
        self.batches.push((lower, *batch));
        self.noise * batch.rng().random_range(-1.0..1.0)
    }
}

fn fill<T: Real>(out: Option<&mut [T]>, value: impl Fn(usize) -> f64) {
    out.into_iter().flatten().enumerate().for_each(|(j, out)| *out = T::narrow(value(j)));
}

impl<T: Real> Oracle<T> for Scalar {
    fn lower(
        &mut self,
        x: &[T],
        y: &[T],
        batch: &Batch,
        out: Lower<T>,
    ) -> Result<f64, OracleError> {
        let a = self.a + self.draw(true, batch);
        fill(out.gradient, |j| a * y[j].widen() - x[j].widen());
        fill(out.hessian_product, |j| a * out.direction[j].widen());
        fill(out.cross_product, |j| -out.direction[j].widen());
        Ok(x.iter().zip(y).map(|(x, y)| (a * y.widen() / 2.0 - x.widen()) * y.widen()).sum())
    }

    fn upper(
        &mut self,
        x: &[T],
        y: &[T],
        batch: &Batch,
        out: Upper<T>,
    ) -> Result<f64, OracleError> {
        let target = 1.0 + self.draw(false, batch);
        fill(out.gradient_x, |j| self.c * x[j].widen());
        fill(out.gradient_y, |j| y[j].widen() - target);
        let squares = |(x, y): (&T, &T)| (y.widen() - target).powi(2) + self.c * x.widen().powi(2);
        Ok(x.iter().zip(y).map(squares).sum::<f64>() / 2.0)
    }
}

/// Losses with these constant directions for x, y and z, or a failure.
pub struct Constant(pub Option<[f64; 3]>);

impl Oracle<f64> for Constant {
    fn lower(
        &mut self,
        _: &[f64],
        _: &[f64],
        _: &Batch,
        out: Lower<f64>,
    ) -> Result<f64, OracleError> {
        let [_, y, _] = self.0.ok_or("the disk is gone")?;
        fill(out.gradient, |_| y);
        fill(out.hessian_product, |_| 0.0);
        fill(out.cross_product, |_| 0.0);
        Ok(0.0)
    }

    fn upper(
        &mut self,
        _: &[f64],
        _: &[f64],
        _: &Batch,
        out: Upper<f64>,
    ) -> Result<f64, OracleError> {
        let [x, _, z] = self.0.ok_or("the disk is gone")?;
        fill(out.gradient_x, |_| x);
        fill(out.gradient_y, |_| z);
        Ok(0.0)
    }
}

pub fn constants(directions: &[[f64; 3]]) -> Vec<Constant> {
    directions.iter().map(|&directions| Constant(Some(directions))).collect()
}
