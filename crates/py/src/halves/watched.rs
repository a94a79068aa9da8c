//! The κ that a solver's server achieves. It calls its rule once for each of x, y and z, and does
//! not pass on the reports.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use byzopt::{Aggregator, Context, Error, Real, Rows, Rule};

/// The κ of each call since the last look, or `None` for a call that had none.
#[derive(Clone, Default)]
pub(super) struct Achieved(Arc<Mutex<Vec<Option<f64>>>>);

impl Achieved {
    /// `rule`, noting its reports here. A rule with a state is left as it is, so that the server can
    /// save that state, and then no κ is reported.
    pub(super) fn watch<T: Real>(&self, rule: Aggregator<T>) -> Aggregator<T> {
        let keeps_state = rule.clone().set_state(&[T::zero()]).is_ok();
        if keeps_state {
            rule
        } else {
            Aggregator::custom(Watched { rule, achieved: self.clone() })
        }
    }

    /// Variances add over coordinates, so the calls together have the greatest of their κ.
    pub(super) fn take_kappa(&self) -> Option<f64> {
        self.calls().drain(..).reduce(|most, next| Some(most?.max(next?)))?
    }

    fn calls(&self) -> MutexGuard<'_, Vec<Option<f64>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
struct Watched<T: Real> {
    rule: Aggregator<T>,
    achieved: Achieved,
}

impl<T: Real> Rule<T> for Watched<T> {
    fn combine(&mut self, rows: &Rows<T>, context: &Context, out: &mut [T]) -> Result<(), Error> {
        let report = self.rule.aggregate(rows, context, out)?;
        self.achieved.calls().push(report.guarantee.kappa());
        Ok(())
    }
}
