//! The server only mixes: it keeps the means x̄, ȳ and ū of the agents' values.

use std::mem::swap;

use byzopt::Real;

use super::Prometheus;
use super::client::{Ask, Tracking};
use crate::error::Error;
use crate::solvers::neumann::Series;
use crate::solvers::server_half::{Conditions, ServerHalf, Traits, Update, descend};

impl ServerHalf for Prometheus {
    type Ask = Ask;
    type State<T> = ();

    fn traits(self) -> Traits {
        Traits { is_timed: true, ..Traits::default() }
    }

    fn ask<T>(self, _: &(), now: &Conditions) -> Ask {
        Ask::Tracking(Tracking {
            series: Series { terms: self.terms, step: now.step.z },
            step_x: now.step.x,
            step_y: now.step.y,
            refresh: now.moment.round.is_multiple_of(self.period.into()),
            refresh_batch: self.refresh.unwrap_or(now.batch.saturating_mul(self.period.into())),
        })
    }

    fn advance<T: Real>(self, _: &mut (), update: Update<T>) -> Result<bool, Error> {
        let Update { now, point, carried, next, .. } = update;
        let tracked = next.x.clone();
        descend("x", &point.x, now.step.x, &mut next.x)?;
        descend("y", &point.y, 1.0, &mut next.y)?;
        swap(&mut point.x, &mut next.x);
        swap(&mut point.y, &mut next.y);
        *carried = tracked;
        Ok(true)
    }
}
