//! A worker of ADBO and SDBO. The master's side defines the symbols. Its step is
//!
//! ```text
//! θ ← (1 − DAMPING)·θ + PULL·(xᵢ − x)/η_x
//! xᵢ ← xᵢ − η_x (∇_x fᵢ + θ)          yᵢ ← yᵢ − η_y (∇_y fᵢ + Σ λbᵢ)
//! ```
//!
//! It keeps θ and its own part bᵢ of each cut, so that one broadcast serves all workers.
//!
//! The rounds on g are steps on an augmented Lagrangian that ties each w = y'ᵢ to their mean w̄:
//!
//! ```text
//! w ← w − γ∇_y gᵢ(x, w) − ψ − TIE·(w − w̄)          then  ψ ← ψ + TIE·(w − w̄)
//! ```
//!
//! Their adjoint is the same recursion with ∇²_yy gᵢ · w for the gradient, started at bᵢ + d. Then
//! a is γ times the sum of ∇²_xy gᵢ · w along it.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use super::{Computed, Sampler};
use crate::oracle::{Lower, Upper};
use crate::request::{Primal, Request, Unrolled};
use crate::vector::{add_scaled, difference, dot, scale};
use crate::xyz::{Point, Shape};

/// xᵢ and θ form an oscillator wherever fᵢ is flat in x. These keep it damped under delay.
const PULL: f64 = 0.3;
const DAMPING: f64 = 0.6;
/// With this, the rounds on g are stable for every γ ≤ 1/L.
const TIE: f64 = 0.5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Worker<T> {
    x: Vec<T>,
    y: Vec<T>,
    theta: Vec<T>,
    /// For each cut bᵢ, which may be empty, and bᵢᵀyᵢ when it was made.
    cuts: Vec<(Vec<T>, f64)>,
    building: Option<Building<T>>,
}

/// What a worker holds while a cut is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Building<T> {
    /// The points at which the rounds took their gradients.
    path: Vec<Vec<T>>,
    w: Vec<T>,
    /// w after the step on g, which still awaits w̄.
    stepped: Vec<T>,
    psi: Vec<T>,
    along_x: Vec<T>,
}

impl<T: Real> Building<T> {
    fn new(w: Vec<T>, point: &Point<T>) -> Self {
        let [psi, along_x] = [w.len(), point.x.len()].map(|length| vec![T::zero(); length]);
        Self { path: Vec::new(), stepped: w.clone(), w, psi, along_x }
    }

    fn tie(&mut self, mean: &[T], ascends: bool) {
        let apart = difference(&self.w, mean);
        if ascends {
            add_scaled(&mut self.psi, TIE, &apart);
        }
        self.w = difference(&self.stepped, &self.psi);
        add_scaled(&mut self.w, -TIE, &apart);
    }

    /// Turns the gradient in `stepped` into the step along it.
    fn descend(&mut self, step: f64) {
        scale(&mut self.stepped, -step);
        add_scaled(&mut self.stepped, 1.0, &self.w);
    }
}

impl<T: Real> Worker<T> {
    pub(crate) fn new(point: &Point<T>) -> Self {
        let theta = vec![T::zero(); point.x.len()];
        Self { x: point.x.clone(), y: point.y.clone(), theta, cuts: Vec::new(), building: None }
    }

    pub(crate) fn fits(&self, shape: Shape) -> bool {
        let is_sound = |building: &Building<T>| {
            let Building { path, w, stepped, psi, along_x } = building;
            along_x.len() == shape.x
                && path.iter().chain([w, stepped, psi]).all(|values| values.len() == shape.y)
        };
        [&self.x, &self.y, &self.theta].map(Vec::len) == [shape.x, shape.y, shape.x]
            && self.cuts.iter().all(|(along, _)| [0, shape.y].contains(&along.len()))
            && self.building.as_ref().is_none_or(is_sound)
    }

    /// Sends θ, then how much each bᵢᵀyᵢ has grown. The request carries the multipliers.
    pub(crate) fn step(
        &mut self,
        sampler: &mut Sampler<T>,
        (request, ask): (&Request<T>, Primal),
        out: &mut [T],
    ) -> Computed {
        let (mut along_x, mut along_y) = (self.x.clone(), self.y.clone());
        let upper = Upper { gradient_x: Some(&mut along_x), gradient_y: Some(&mut along_y) };
        sampler.upper(&self.x, &self.y, upper)?;
        if ask.step_x > 0.0 {
            scale(&mut self.theta, 1.0 - DAMPING);
            add_scaled(&mut self.theta, PULL / ask.step_x, &difference(&self.x, &request.point.x));
        }
        add_scaled(&mut along_x, 1.0, &self.theta);
        for ((along, _), multiplier) in self.cuts.iter().zip(&request.carried) {
            add_scaled(&mut along_y, multiplier.widen(), along);
        }
        add_scaled(&mut self.x, -ask.step_x, &along_x);
        add_scaled(&mut self.y, -ask.step_y, &along_y);

        let (theta, growths) = out.split_at_mut(self.x.len());
        theta.copy_from_slice(&self.theta);
        growths.fill(T::zero());
        for (growth, (along, first)) in growths.iter_mut().zip(&self.cuts) {
            *growth = T::narrow(dot(along, &self.y) - first);
        }
        Ok(())
    }

    /// One round on g. Sends how far w ends below w̄, which the request carries after the first.
    pub(crate) fn forward(
        &mut self,
        sampler: &mut Sampler<T>,
        (request, unrolled): (&Request<T>, Unrolled),
        out: &mut [T],
    ) -> Computed {
        let (point, is_first) = (&request.point, unrolled.index == 0);
        let building = self.building.take().filter(|_| !is_first);
        let building =
            self.building.insert(building.unwrap_or_else(|| Building::new(self.y.clone(), point)));
        sampler.lower(&point.x, &building.w, Lower::of_gradient(&mut building.stepped))?;
        building.path.push(building.w.clone());
        building.descend(unrolled.step);
        let mean = if is_first { &point.y } else { &request.carried };
        building.tie(mean, !is_first);
        out.copy_from_slice(&difference(mean, &building.w));
        Ok(())
    }

    /// One round of the adjoint. The request carries d at first, and then w̄. Sends w, or at the end
    /// a and, in the cut's `place`, ‖bᵢ‖².
    pub(crate) fn backward(
        &mut self,
        sampler: &mut Sampler<T>,
        (request, unrolled, place): (&Request<T>, Unrolled, usize),
        out: &mut [T],
    ) -> Computed {
        // A worker that missed the rounds on g counts as one that did not move in them.
        let point = &request.point;
        let building = self.building.get_or_insert_with(|| Building::new(self.y.clone(), point));
        self.cuts.resize(self.cuts.len().max(place + 1), (Vec::new(), 0.0));
        if unrolled.index == 0 {
            let along = difference(&self.y, &building.w);
            building.w.clone_from(&along);
            add_scaled(&mut building.w, 1.0, &request.carried);
            building.psi.fill(T::zero());
            let first = dot(&along, &self.y);
            self.cuts[place] = (along, first);
        } else {
            building.tie(&request.carried, true);
        }

        let at = building.path.pop().unwrap_or_else(|| self.y.clone());
        let mut cross = self.x.clone();
        let lower = Lower {
            gradient: None,
            direction: &building.w,
            hessian_product: (!unrolled.is_last()).then_some(&mut building.stepped[..]),
            cross_product: Some(&mut cross),
        };
        sampler.lower(&point.x, &at, lower)?;
        add_scaled(&mut building.along_x, unrolled.step, &cross);
        if !unrolled.is_last() {
            building.descend(unrolled.step);
            out.copy_from_slice(&building.w);
            return Ok(());
        }
        let (along_x, squares) = out.split_at_mut(self.x.len());
        along_x.copy_from_slice(&building.along_x);
        squares.fill(T::zero());
        squares[place] = T::narrow(dot(&self.cuts[place].0, &self.cuts[place].0));
        self.building = None;
        Ok(())
    }
}
