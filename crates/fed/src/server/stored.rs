//! Which exchanges may go ahead on stored replies.

use byzopt::Real;

use super::{Server, planes};
use crate::request::Ask;
use crate::solver::Method;
use crate::stream::Moment;
use crate::timing::Timing;

/// An exchange that takes each client's latest reply of its kind, fresh or not.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    /// The kinds are numbered from 0. All steps of y are one kind; each term of a series is its own.
    pub(crate) kind: usize,
    /// If this is a step of y: how many a round has.
    inner: Option<u16>,
    /// A column whose meaning has changed, and whose value in all earlier replies is therefore 0.
    pub(crate) cleared: Option<usize>,
}

impl Stored {
    /// Whether a reply that was `asked` for then is within the bounds on staleness `now`.
    pub(crate) fn is_recent(self, asked: Moment, now: Moment, timing: &Timing) -> bool {
        let rounds = now.round.saturating_sub(asked.round);
        let steps = |inner: u16| {
            let since_its_round = rounds.saturating_mul(inner.into());
            since_its_round
                .saturating_add(now.exchange.into())
                .saturating_sub(asked.exchange.into())
        };
        rounds <= timing.outer_staleness
            && self.inner.is_none_or(|inner| steps(inner) <= timing.inner_staleness)
    }
}

impl<T: Real> Server<T> {
    /// `None` if the current request needs a fresh reply from everyone.
    pub(crate) fn stored(&self) -> Option<Stored> {
        let (request, first) = (self.request(), Stored { kind: 0, inner: None, cleared: None });
        match self.settings.solver.0 {
            Method::Anarchic(loops) => {
                Some(match request.moment.exchange.checked_sub(loops.inner.into()) {
                    None => Stored { inner: Some(loops.inner), ..first },
                    Some(later) => Stored { kind: 1 + later as usize, ..first },
                })
            }
            Method::Planes(method) if method.is_asynchronous => {
                let follows_a_cut = request.moment.exchange > 0;
                let column = request.point.x.len() + planes::weakest(&self.state.cuts);
                matches!(request.ask, Ask::Primal(_))
                    .then_some(Stored { cleared: follows_a_cut.then_some(column), ..first })
            }
            _ => None,
        }
    }
}
