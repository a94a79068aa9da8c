//! One client of a task.

use std::sync::Arc;

use byzopt::Real;
use byzopt_fed::{Batch, Loss, Lower, Oracle, OracleError, Upper};

use super::division::Share;
use crate::error::Error;
use crate::simd::GROUP;
use crate::tasks::Task;
use crate::tasks::learning::{At, Learning, require_length};

/// One client's [`Oracle`], for `f32` and `f64` alike. It holds only the numbers of its rows.
#[derive(Clone, Debug)]
pub struct Learner {
    pub(super) task: Task,
    pub(super) learning: Arc<Learning>,
    pub(super) share: Share,
}

impl<T: Real> Oracle<T> for Learner {
    fn lower(&mut self, x: &[T], y: &[T], batch: &Batch, mut out: Lower<T>) -> Loss {
        let learning = &*self.learning;
        learning.require_shape(x, y)?;
        require_output("the gradient", &out.gradient, y)?;
        require_output("the Hessian product", &out.hessian_product, y)?;
        require_output("the cross product", &out.cross_product, x)?;
        if out.hessian_product.is_some() || out.cross_product.is_some() {
            require_length("the direction", out.direction.len(), y.len())?;
        }
        let rows = &draw(batch, self.share.training())?;
        let (lower, _) = self.task.losses();
        let loss = lower(At { learning, x, y, rows }, &mut out);
        Ok(loss + penalise(learning.lambda, y, out))
    }

    fn upper(&mut self, x: &[T], y: &[T], batch: &Batch, out: Upper<T>) -> Loss {
        let learning = &*self.learning;
        learning.require_shape(x, y)?;
        require_output("the gradient in x", &out.gradient_x, x)?;
        require_output("the gradient in y", &out.gradient_y, y)?;
        let rows = &draw(batch, self.share.validation())?;
        let (_, upper) = self.task.losses();
        Ok(upper(At { learning, x, y, rows }, out))
    }

    fn flip_labels(&mut self, flipped: bool) -> Result<(), OracleError> {
        if self.learning.flipped != flipped {
            Arc::make_mut(&mut self.learning).flipped = flipped;
        }
        Ok(())
    }
}

fn require_output<T>(name: &str, out: &Option<&mut [T]>, like: &[T]) -> Result<(), Error> {
    out.as_ref().map_or(Ok(()), |out| require_length(name, out.len(), like.len()))
}

fn draw(batch: &Batch, rows: &[usize]) -> Result<Vec<usize>, Error> {
    if batch.size() == 0 {
        return Err(Error::Invalid("the batch size must be at least 1, not 0".into()));
    }
    Ok(batch.indices(rows.len()).into_iter().map(|index| rows[index]).collect())
}

/// Returns (λ/2)‖y‖² and adds its derivatives.
fn penalise<T: Real>(lambda: f64, y: &[T], out: Lower<T>) -> f64 {
    if lambda == 0.0 {
        return 0.0;
    }
    for (out, values) in [(out.gradient, y), (out.hessian_product, out.direction)] {
        let pairs = out.unwrap_or_default().iter_mut().zip(values);
        pairs.for_each(|(out, &value)| *out += T::narrow(lambda) * value);
    }
    lambda / 2.0 * squared_norm(y)
}

/// In lanes, since one running sum would take as long as a linear model's whole gradient.
fn squared_norm<T: Real>(values: &[T]) -> f64 {
    let ((groups, rest), mut sums) = (values.as_chunks::<GROUP>(), [0.0; GROUP]);
    for group in groups {
        sums.iter_mut().zip(group).for_each(|(sum, value)| *sum += value.widen().powi(2));
    }
    sums.into_iter().chain(rest.iter().map(|value| value.widen().powi(2))).sum()
}
