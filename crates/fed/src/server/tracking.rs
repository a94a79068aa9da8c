//! The server of Prometheus. It only mixes: it keeps the means x̄, ȳ and ū of the agents' values.

use std::mem::swap;

use byzopt::Real;

use super::{Server, descend};
use crate::error::Error;
use crate::request::{Ask, Series, Tracking};
use crate::settings::Settings;
use crate::solver::Prometheus;

pub(super) fn ask(method: Prometheus, settings: &Settings, round: u64) -> Ask {
    let whole = settings.batch.saturating_mul(method.period.into());
    Ask::Tracking(Tracking {
        series: Series { terms: method.terms, step: settings.step.z },
        step_x: settings.step.x,
        step_y: settings.step.y,
        refresh: round.is_multiple_of(method.period.into()),
        refresh_batch: method.refresh.unwrap_or(whole),
    })
}

/// Takes the step, and leaves the old x in `server.work`.
pub(super) fn advance<T: Real>(server: &mut Server<T>) -> Result<(), Error> {
    let (request, next) = (&mut server.state.request, &mut server.work);
    let tracked = next.x.clone();
    descend("x", &request.point.x, server.settings.step.x, &mut next.x)?;
    descend("y", &request.point.y, 1.0, &mut next.y)?;
    swap(&mut request.point.x, &mut next.x);
    swap(&mut request.point.y, &mut next.y);
    request.carried = tracked;
    Ok(())
}
