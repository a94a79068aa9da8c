//! An agent of Prometheus, with the mixing matrix 1/n and no constraint. Bars are means:
//!
//! ```text
//! xᵢ ← x̄ − η_x·uᵢ      yᵢ ← yᵢ − η_y·vᵢ      uᵢ ← ū + pᵢ(new) − pᵢ(old)
//! ```
//!
//! pᵢ and vᵢ estimate the agent's own hypergradient and ∇_y gᵢ. Between refreshes each gains the
//! change of its value on one batch. The agent sends uᵢ, and how far yᵢ is below ȳ.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use super::anarchic::local_hypergradient;
use super::{Computed, Sampler};
use crate::request::{Request, Tracking};
use crate::vector::{add_scaled, difference};
use crate::xyz::Shape;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Agent<T> {
    x: Vec<T>,
    y: Vec<T>,
    /// uᵢ.
    tracked: Vec<T>,
    /// pᵢ, then vᵢ.
    estimates: Vec<T>,
}

impl<T: Real> Agent<T> {
    pub(crate) fn fits(&self, shape: Shape) -> bool {
        let lengths = [&self.x, &self.y, &self.tracked, &self.estimates].map(Vec::len);
        lengths == [shape.x, shape.y, shape.x, shape.x + shape.y]
    }
}

/// The request holds x̄ after its step, ȳ, and as the carried vector ū.
pub(crate) fn reply<T: Real>(
    agent: &mut Option<Agent<T>>,
    sampler: &mut Sampler<T>,
    (request, ask): (&Request<T>, Tracking),
    out: &mut [T],
) -> Computed {
    let (point, split) = (&request.point, request.point.x.len());
    let (mut x, mut y, mut tracked) = (point.x.clone(), point.y.clone(), vec![T::zero(); split]);
    if let Some(old) = agent {
        add_scaled(&mut x, -ask.step_x, &difference(&old.tracked, &request.carried));
        y.clone_from(&old.y);
        add_scaled(&mut y, -ask.step_y, &old.estimates[split..]);
        tracked = difference(&request.carried, &old.estimates[..split]);
    }

    let refreshes = ask.refresh || agent.is_none();
    if refreshes {
        sampler.size = ask.refresh_batch;
    }
    let mut evaluate = |x: &[T], y: &[T]| {
        let mut both = vec![T::zero(); out.len()];
        let (hypergradient, gradient) = both.split_at_mut(split);
        local_hypergradient(sampler, ask.series, (x, y), (hypergradient, Some(gradient)))
            .map(|()| both)
    };
    let mut estimates = evaluate(&x, &y)?;
    if let Some(old) = agent.as_ref().filter(|_| !refreshes) {
        add_scaled(&mut estimates, 1.0, &difference(&old.estimates, &evaluate(&old.x, &old.y)?));
    }
    add_scaled(&mut tracked, 1.0, &estimates[..split]);
    out[..split].copy_from_slice(&tracked);
    out[split..].copy_from_slice(&difference(&point.y, &y));
    *agent = Some(Agent { x, y, tracked, estimates });
    Ok(())
}
