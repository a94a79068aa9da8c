//! Rules that users write.

use crate::context::Context;
use crate::engine::Source;
use crate::error::{Error, require_finite_output};
use crate::floats::Real;
use crate::guarantee::Guarantee;
use crate::rows::Rows;

/// An aggregation rule of your own. Wrap it with [`Aggregator::custom`](crate::Aggregator::custom),
/// which checks the input, drops faulty rows and can put `nnm` in front.
///
/// ```
/// use byzopt::{Aggregator, Context, Error, Rows, Rule};
///
/// #[derive(Clone)]
/// struct Shortest;
///
/// impl Rule<f64> for Shortest {
///     fn combine(&mut self, rows: &Rows<f64>, _: &Context, out: &mut [f64]) -> Result<(), Error> {
///         let size = |i: usize| rows.row(i).map(f64::abs).sum::<f64>();
///         let best = (0..rows.n()).min_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap();
///         out.iter_mut().zip(rows.row(best)).for_each(|(out, value)| *out = value);
///         Ok(())
///     }
/// }
///
/// let rows = Rows::from_flat(&[3.0, f64::NAN, -2.0], 3)?;
/// let mut out = [0.0];
/// let report = Aggregator::custom(Shortest).aggregate(&rows, &Context::new(1), &mut out)?;
/// assert_eq!((out, report.dropped), ([-2.0], vec![1]));
/// # Ok::<(), Error>(())
/// ```
pub trait Rule<T: Real>: Send + Sync {
    /// Writes the aggregate to `out`, which has length d. Every value in `rows` is finite, and
    /// `2 * context.f()` is below `rows.n()`.
    ///
    /// # Errors
    ///
    /// Any error is passed on to the caller; [`Error::Custom`] carries your own type.
    fn combine(&mut self, rows: &Rows<T>, context: &Context, out: &mut [T]) -> Result<(), Error>;

    /// What is proved for `n` rows of which `f` may be Byzantine, with 2f < n.
    fn guarantee(&self, n: usize, f: usize) -> Guarantee {
        let _ = (n, f);
        Guarantee::Unknown
    }
}

/// A [`Rule`] that can be cloned behind a pointer.
pub(crate) trait BoxedRule<T: Real>: Rule<T> {
    fn duplicate(&self) -> Box<dyn BoxedRule<T>>;

    /// Runs the rule on finite rows. It sees whole rows, so transformed ones have to be stored.
    fn run(&mut self, source: &Source<T>, context: &Context, out: &mut [T]) -> Result<(), Error> {
        match source.untransformed() {
            Some(rows) => self.combine(rows, context, out)?,
            None => self.combine(&Rows::from_flat(&source.to_flat()?, source.n)?, context, out)?,
        }
        require_finite_output(out)
    }
}

impl<T: Real, R: Rule<T> + Clone + 'static> BoxedRule<T> for R {
    fn duplicate(&self) -> Box<dyn BoxedRule<T>> {
        Box::new(self.clone())
    }
}

impl<T: Real> Clone for Box<dyn BoxedRule<T>> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}
