//! The server of BR-FedBi, BR-FedBiM and BR-FedBiP: Algorithm 1 and equation (6).
//!
//! ```text
//! ⋄ ← ⋄ − η_⋄ · AGG(replies for ⋄)   for ⋄ = x, y, z at once;      z ← min(1, ρ/‖z‖) · z
//! ```

use byzopt::Real;
use rand::RngExt;

use super::{Server, descend};
use crate::error::Error;
use crate::request::Ask;
use crate::settings::Settings;
use crate::solver::Estimator;
use crate::stream::{Moment, Purpose};
use crate::vector::split_norm;

pub(super) fn ask(estimator: Estimator, settings: &Settings, moment: Moment) -> Ask {
    match estimator {
        Estimator::Plain => Ask::Directions,
        Estimator::Momentum => Ask::Momentum(settings.momentum),
        Estimator::Page { refresh, probability } => {
            let refresh_batch = refresh.unwrap_or(settings.batch.saturating_mul(4));
            let (small, large) = (settings.batch as f64, refresh_batch as f64);
            let probability = probability.unwrap_or(small / (small + large));
            let coin = moment.server_stream(Purpose::Coin).random_bool(probability);
            Ask::Page { refresh: coin || moment.round == 0, refresh_batch }
        }
    }
}

/// Takes the step, and leaves the point before it in `server.work`.
pub(super) fn advance<T: Real>(server: &mut Server<T>) -> Result<(), Error> {
    let (point, next) = (&mut server.state.request.point, &mut server.work);
    let step = server.settings.step;
    descend("x", &point.x, step.x, &mut next.x)?;
    descend("y", &point.y, step.y, &mut next.y)?;
    descend("z", &point.z, step.z, &mut next.z)?;
    server.state.projections += u64::from(project(&mut next.z, server.settings.radius));
    std::mem::swap(point, next);
    Ok(())
}

/// Projects `z` on the ball of `radius`, and tells whether it was outside.
pub(super) fn project<T: Real>(z: &mut [T], radius: f64) -> bool {
    let (scale, rest) = split_norm(z);
    let outside = scale * rest > radius;
    if outside {
        z.iter_mut().for_each(|value| *value = T::narrow(value.widen() / scale * (radius / rest)));
    }
    outside
}
