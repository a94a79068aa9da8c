//! The server: Algorithm 1 and equation (6).
//!
//! ```text
//! ⋄ ← ⋄ − η_⋄ · AGG(replies for ⋄)   for ⋄ = x, y, z at once;      z ← min(1, ρ/‖z‖) · z
//! ```

use byzopt::Real;
use rand::RngExt;

use super::BrFedBi;
use super::client::Ask;
use super::page::Page;
use crate::error::Error;
use crate::solvers::server_half::{Conditions, ServerHalf, Traits, Update, descend};
use crate::stream::Purpose;
use crate::vector::project;

/// PAGE's b', which is 4b by default.
fn refresh_batch(given: Option<usize>, batch: usize) -> usize {
    given.unwrap_or(batch.saturating_mul(4))
}

impl ServerHalf for BrFedBi {
    type Ask = Ask;
    type State<T> = ();

    fn traits(self, batch: usize) -> Traits {
        let page_refresh = match self {
            Self::Page { refresh, .. } => Some(refresh_batch(refresh, batch)),
            _ => None,
        };
        Traits { is_single_loop: true, page_refresh, ..Traits::default() }
    }

    fn ask<T>(self, _: &(), now: &Conditions) -> Ask {
        match self {
            Self::Plain => Ask::Directions,
            Self::Momentum => Ask::Momentum(now.momentum),
            Self::Page { refresh, probability } => {
                let refresh_batch = refresh_batch(refresh, now.batch);
                let (small, large) = (now.batch as f64, refresh_batch as f64);
                let probability = probability.unwrap_or(small / (small + large));
                let coin = now.moment.server_stream(Purpose::Coin).random_bool(probability);
                Ask::Page(Page { refresh: coin || now.moment.round == 0, refresh_batch })
            }
        }
    }

    fn advance<T: Real>(self, _: &mut (), update: Update<T>) -> Result<bool, Error> {
        let Update { now, point, next, projections, .. } = update;
        descend("x", &point.x, now.step.x, &mut next.x)?;
        descend("y", &point.y, now.step.y, &mut next.y)?;
        descend("z", &point.z, now.step.z, &mut next.z)?;
        *projections += u64::from(project(&mut next.z, now.radius));
        std::mem::swap(point, next);
        Ok(true)
    }
}
