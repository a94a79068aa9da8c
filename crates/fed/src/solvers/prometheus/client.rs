//! An agent. A request holds x̄ after its step, ȳ, and ū as the carried vector.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use crate::solvers::client_half::{ClientHalf, Computed, Header, Job, Outline};
use crate::solvers::neumann::{Series, local_hypergradient};
use crate::vector::{add_scaled, difference};
use crate::xyz::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Ask {
    /// A step of the agent.
    Tracking(Tracking),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tracking {
    pub(super) series: Series,
    pub(super) step_x: f64,
    pub(super) step_y: f64,
    pub(super) refresh: bool,
    pub(super) refresh_batch: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Agent<T> {
    x: Vec<T>,
    y: Vec<T>,
    /// uᵢ.
    tracked: Vec<T>,
    /// pᵢ, then vᵢ.
    estimates: Vec<T>,
}

impl ClientHalf for Ask {
    type State<T> = Option<Agent<T>>;

    fn outline(self, &Header { round, batch, point, carried, .. }: &Header) -> Outline {
        let Self::Tracking(ask) = self;
        let evaluations = if ask.refresh { ask.refresh_batch as f64 / batch as f64 } else { 2.0 };
        let batches = (f64::from(ask.series.terms) + 2.0) * evaluations;
        Outline::new(Shape { z: 0, ..point }, batches).requiring(carried == point.x || round == 0)
    }

    fn reply<T: Real>(self, agent: &mut Option<Agent<T>>, job: Job<T>) -> Computed {
        let Job { sampler, point, carried, out, .. } = job;
        let (Self::Tracking(ask), split) = (self, point.x.len());
        let (mut x, mut y, mut tracked) =
            (point.x.clone(), point.y.clone(), vec![T::zero(); split]);
        if let Some(old) = agent {
            add_scaled(&mut x, -ask.step_x, &difference(&old.tracked, carried));
            y.clone_from(&old.y);
            add_scaled(&mut y, -ask.step_y, &old.estimates[split..]);
            tracked = difference(carried, &old.estimates[..split]);
        }

        let refreshes = ask.refresh || agent.is_none();
        if refreshes {
            sampler.batch.size = ask.refresh_batch;
        }
        let mut evaluate = |x: &[T], y: &[T]| {
            let mut both = vec![T::zero(); out.len()];
            let (hypergradient, gradient) = both.split_at_mut(split);
            local_hypergradient(sampler, ask.series, (x, y), (hypergradient, Some(gradient)))
                .map(|()| both)
        };
        let mut estimates = evaluate(&x, &y)?;
        if let Some(old) = agent.as_ref().filter(|_| !refreshes) {
            let correction = difference(&old.estimates, &evaluate(&old.x, &old.y)?);
            add_scaled(&mut estimates, 1.0, &correction);
        }
        add_scaled(&mut tracked, 1.0, &estimates[..split]);
        out[..split].copy_from_slice(&tracked);
        out[split..].copy_from_slice(&difference(&point.y, &y));
        *agent = Some(Agent { x, y, tracked, estimates });
        Ok(())
    }

    fn fits<T>(agent: &Option<Agent<T>>, shape: Shape) -> bool {
        let Some(Agent { x, y, tracked, estimates }) = agent else { return true };
        [x, y, tracked, estimates].map(Vec::len) == [shape.x, shape.y, shape.x, shape.x + shape.y]
    }
}
