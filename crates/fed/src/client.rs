//! The client's half of every solver.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::estimator::anarchic::{local_hypergradient, mean_gradient, next_term};
use crate::estimator::directions::directions;
use crate::estimator::planes::Worker;
use crate::estimator::sub_loop::{hypergradient, local_steps};
use crate::estimator::tracking::{self, Agent};
use crate::estimator::{Computed, Sampler, momentum, page};
use crate::oracle::{Lower, Oracle, Upper};
use crate::request::{Ask, LocalSteps, Request};
use crate::xyz::Point;

/// What a client remembers between requests: its momentum, its PAGE estimate, or in `adbo`, `sdbo`
/// and `prometheus` its own copies of x and y.
///
/// A client may miss requests or join late. PAGE then corrects from the last point that it saw, or
/// refreshes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Client<T> {
    index: usize,
    estimate: Vec<T>,
    /// Where PAGE took the estimate.
    previous: Option<Point<T>>,
    samples: u64,
    #[serde(default = "Option::default")]
    worker: Option<Box<Worker<T>>>,
    #[serde(default = "Option::default")]
    agent: Option<Agent<T>>,
    /// Its own number of local steps in `afbo` and `afl`.
    #[serde(default)]
    local: Option<u16>,
    #[serde(skip, default = "Vec::new")]
    scratch: Vec<T>,
}

impl<T: Real> Client<T> {
    /// A client that has heard nothing yet. Its `index` keys its batches.
    pub fn new(index: usize) -> Self {
        Self {
            index,
            estimate: Vec::new(),
            previous: None,
            samples: 0,
            worker: None,
            agent: None,
            local: None,
            scratch: Vec::new(),
        }
    }

    pub(crate) fn with_local_steps(self, local: Option<u16>) -> Self {
        Self { local, ..self }
    }

    /// Replaces `message` by the reply to `request`: its blocks for x, y and z, one after another.
    ///
    /// # Errors
    ///
    /// If the oracle fails, or the request is for a problem of another size than the last one.
    pub fn reply(
        &mut self,
        request: &Request<T>,
        oracle: &mut impl Oracle<T>,
        message: &mut Vec<T>,
    ) -> Result<(), Error> {
        let client = self.index;
        if !(request.is_consistent() && self.fits(&request.point)) {
            let cause = format!("the request does not fit what client {client} has stored");
            return Err(Error::Invalid(cause));
        }
        message.resize(request.reply_shape().total(), T::zero());
        let (moment, size, samples) = (request.moment, request.batch, self.samples);
        let mut sampler = Sampler { oracle, moment, client, size, draw: 0, samples };
        self.compute(request, &mut sampler, message)
            .map_err(|cause| Error::Oracle { client, cause })?;
        self.samples = sampler.samples;
        Ok(())
    }

    /// The samples in all the batches that this client has evaluated.
    pub(crate) fn samples(&self) -> u64 {
        self.samples
    }

    pub(crate) fn fits(&self, point: &Point<T>) -> bool {
        let shape = point.shape();
        (self.estimate.is_empty() || self.estimate.len() == shape.total())
            && self.previous.as_ref().is_none_or(|previous| previous.shape() == shape)
            && self.worker.as_ref().is_none_or(|worker| worker.fits(shape))
            && self.agent.as_ref().is_none_or(|agent| agent.fits(shape))
    }

    fn compute(
        &mut self,
        request: &Request<T>,
        sampler: &mut Sampler<T>,
        out: &mut [T],
    ) -> Computed {
        let (point, carried, scratch) = (&request.point, &*request.carried, &mut self.scratch);
        let (x, y) = (&*point.x, &*point.y);
        let worker = || Box::new(Worker::new(point));
        match request.ask {
            Ask::Directions => directions(sampler, point, out, scratch),
            Ask::Momentum(coefficients) => {
                directions(sampler, point, out, scratch)?;
                momentum::update(&mut self.estimate, coefficients, point.shape(), out);
                Ok(())
            }
            Ask::Page { refresh, refresh_batch } => {
                // Taken out, so that a failed oracle call leads to a refresh.
                let mut previous = self.previous.take();
                if let Some(previous) = previous.as_ref().filter(|_| !refresh) {
                    page::correct(sampler, (&mut self.estimate, previous), point, out, scratch)?;
                } else {
                    sampler.size = refresh_batch;
                    directions(sampler, point, out, scratch)?;
                }
                (*out).clone_into(&mut self.estimate);
                let stored = previous.get_or_insert_default().each_mut();
                stored.into_iter().zip(point.each_ref()).for_each(|(old, new)| old.clone_from(new));
                self.previous = previous;
                Ok(())
            }
            Ask::LowerGradient => sampler.lower(x, y, Lower::of_gradient(out)),
            Ask::LocalLower(steps) => {
                local_steps(sampler, steps, (y, carried), out, |sampler, y, out| {
                    sampler.lower(x, y, Lower::of_gradient(out))
                })
            }
            Ask::UpperGradient => {
                sampler.upper(x, y, Upper { gradient_x: None, gradient_y: Some(out) })
            }
            Ask::HessianProduct => {
                let hessian_product = Some(out);
                sampler.lower(
                    x,
                    y,
                    Lower { direction: carried, hessian_product, ..Lower::default() },
                )
            }
            Ask::Hypergradient => hypergradient(sampler, point, out, scratch),
            Ask::LocalUpper(steps) => {
                local_steps(sampler, steps, (x, carried), out, |sampler, x, out| {
                    sampler.upper(x, y, Upper::of_gradient_x(out))
                })
            }
            Ask::MeanGradient(steps) => {
                let steps = LocalSteps { count: self.local.unwrap_or(steps.count), ..steps };
                mean_gradient(sampler, steps, (x, y), out)
            }
            Ask::Term(step) => next_term(sampler, (x, y), (carried, step), out),
            Ask::LocalHypergradient(series) => {
                local_hypergradient(sampler, series, (x, y), (out, None))
            }
            Ask::Tracking(ask) => tracking::reply(&mut self.agent, sampler, (request, ask), out),
            Ask::Primal(ask) => {
                self.worker.get_or_insert_with(worker).step(sampler, (request, ask), out)
            }
            Ask::Forward(unrolled) => {
                self.worker.get_or_insert_with(worker).forward(sampler, (request, unrolled), out)
            }
            Ask::Backward { unrolled, place, .. } => {
                let ask = (request, unrolled, place.into());
                self.worker.get_or_insert_with(worker).backward(sampler, ask, out)
            }
        }
    }
}
