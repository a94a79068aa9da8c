//! A worker, in the symbols of the [parent module](super). Its step is
//!
//! ```text
//! θ ← (1 − DAMPING)·θ + GAIN·(xᵢ − x)/η_x
//! xᵢ ← xᵢ − η_x (∇_x fᵢ + θ)          yᵢ ← yᵢ − η_y (∇_y fᵢ + Σ λbᵢ)
//! ```
//!
//! It keeps θ and its own part bᵢ of each cut, so that one broadcast serves all workers.
//!
//! The rounds on g are steps on an augmented Lagrangian that ties each w = y'ᵢ to their mean w̄:
//!
//! ```text
//! w ← w − γ∇_y gᵢ(x, w) − ψ − PENALTY·(w − w̄)          then  ψ ← ψ + PENALTY·(w − w̄)
//! ```
//!
//! Their adjoint is the same recursion with ∇²_yy gᵢ · w for the gradient, started at bᵢ + d. Then
//! a is γ times the sum of ∇²_xy gᵢ · w along it.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use crate::oracle::{Lower, Upper};
use crate::solvers::client_half::{ClientHalf, Computed, Header, Job, Outline};
use crate::vector::{add_scaled, difference, dot, scale};
use crate::xyz::{Point, Shape};

/// Wherever fᵢ is flat in x, xᵢ and θ oscillate. These two damp that, also when replies are late.
const GAIN: f64 = 0.3;
const DAMPING: f64 = 0.6;
/// With this, the rounds on g are stable for every γ ≤ 1/L.
const PENALTY: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Ask {
    /// A step of θ, xᵢ and yᵢ.
    Primal(Primal),
    /// One of the rounds on g.
    Forward(Unrolled),
    /// One round of their adjoint.
    Backward(Backward),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Primal {
    pub(super) step_x: f64,
    pub(super) step_y: f64,
    pub(super) cuts: u16,
}

/// Round `index` of so many `rounds` on g, with the step γ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unrolled {
    pub(super) index: u16,
    pub(super) rounds: u16,
    pub(super) step: f64,
}

impl Unrolled {
    pub(super) fn is_last(self) -> bool {
        self.index.saturating_add(1) >= self.rounds
    }
}

/// For the cut at this `place` among so many `cuts`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Backward {
    pub(super) unrolled: Unrolled,
    pub(super) place: u16,
    pub(super) cuts: u16,
}

impl ClientHalf for Ask {
    type State<T> = Option<Box<Worker<T>>>;

    fn outline(self, &Header { point, carried, .. }: &Header) -> Outline {
        // ADBO has no z, and uses that block for one number a cut.
        let with_cuts = |cuts: u16| Outline::new(Shape { x: point.x, y: 0, z: cuts.into() }, 1.0);
        let for_y = Outline::new(Shape { x: 0, y: point.y, z: 0 }, 1.0);
        match self {
            Self::Primal(ask) => with_cuts(ask.cuts).requiring(carried == ask.cuts.into()),
            Self::Forward(unrolled) => for_y.requiring(carried == point.y || unrolled.index == 0),
            Self::Backward(Backward { unrolled, place, cuts }) => {
                let outline = if unrolled.is_last() { with_cuts(cuts) } else { for_y };
                Outline { is_outer: false, ..outline }.requiring(carried == point.y && place < cuts)
            }
        }
    }

    fn reply<T: Real>(self, state: &mut Self::State<T>, job: Job<T>) -> Computed {
        let worker = state.get_or_insert_with(|| Box::new(Worker::new(job.point)));
        match self {
            Self::Primal(ask) => worker.step(ask, job),
            Self::Forward(unrolled) => worker.forward(unrolled, job),
            Self::Backward(ask) => worker.backward(ask.unrolled, ask.place.into(), job),
        }
    }

    fn fits<T>(state: &Self::State<T>, shape: Shape) -> bool {
        let Some(Worker { x, y, theta, cuts, building }) = state.as_deref() else { return true };
        let is_sound = |PartialCut { path, w, stepped, psi, along_x }: &PartialCut<T>| {
            along_x.len() == shape.x
                && path.iter().chain([w, stepped, psi]).all(|values| values.len() == shape.y)
        };
        [x, y, theta].map(Vec::len) == [shape.x, shape.y, shape.x]
            && cuts.iter().all(|(along, _)| [0, shape.y].contains(&along.len()))
            && building.as_ref().is_none_or(is_sound)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Worker<T> {
    x: Vec<T>,
    y: Vec<T>,
    theta: Vec<T>,
    /// For each cut bᵢ, which may be empty, and bᵢᵀyᵢ when it was made.
    cuts: Vec<(Vec<T>, f64)>,
    building: Option<PartialCut<T>>,
}

/// What a worker holds while a cut is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Building")]
struct PartialCut<T> {
    /// The points at which the rounds took their gradients.
    path: Vec<Vec<T>>,
    w: Vec<T>,
    /// w after the step on g, which still awaits w̄.
    stepped: Vec<T>,
    psi: Vec<T>,
    along_x: Vec<T>,
}

impl<T: Real> PartialCut<T> {
    fn new(w: Vec<T>, point: &Point<T>) -> Self {
        let [psi, along_x] = [w.len(), point.x.len()].map(|length| vec![T::zero(); length]);
        Self { path: Vec::new(), stepped: w.clone(), w, psi, along_x }
    }

    /// Completes the step of w, given w̄. If `ascends`, ψ takes its step first.
    fn penalise(&mut self, mean: &[T], ascends: bool) {
        let apart = difference(&self.w, mean);
        if ascends {
            add_scaled(&mut self.psi, PENALTY, &apart);
        }
        self.w = difference(&self.stepped, &self.psi);
        add_scaled(&mut self.w, -PENALTY, &apart);
    }

    /// Turns the gradient in `stepped` into the step along it.
    fn descend(&mut self, step: f64) {
        scale(&mut self.stepped, -step);
        add_scaled(&mut self.stepped, 1.0, &self.w);
    }
}

impl<T: Real> Worker<T> {
    fn new(point: &Point<T>) -> Self {
        let theta = vec![T::zero(); point.x.len()];
        Self { x: point.x.clone(), y: point.y.clone(), theta, cuts: Vec::new(), building: None }
    }

    /// Sends θ, then how much each bᵢᵀyᵢ has grown. The request carries the multipliers.
    fn step(&mut self, ask: Primal, job: Job<T>) -> Computed {
        let Job { sampler, point, carried, out, .. } = job;
        let (mut along_x, mut along_y) = (self.x.clone(), self.y.clone());
        let upper = Upper { gradient_x: Some(&mut along_x), gradient_y: Some(&mut along_y) };
        sampler.upper(&self.x, &self.y, upper)?;
        if ask.step_x > 0.0 {
            scale(&mut self.theta, 1.0 - DAMPING);
            add_scaled(&mut self.theta, GAIN / ask.step_x, &difference(&self.x, &point.x));
        }
        add_scaled(&mut along_x, 1.0, &self.theta);
        for ((along, _), multiplier) in self.cuts.iter().zip(carried) {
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
    fn forward(&mut self, unrolled: Unrolled, job: Job<T>) -> Computed {
        let Job { sampler, point, carried, out, .. } = job;
        let is_first = unrolled.index == 0;
        self.building.take_if(|_| is_first);
        let building = self.building.get_or_insert_with(|| PartialCut::new(self.y.clone(), point));
        sampler.lower(&point.x, &building.w, Lower::of_gradient(&mut building.stepped))?;
        building.path.push(building.w.clone());
        building.descend(unrolled.step);
        let mean = if is_first { &point.y } else { carried };
        building.penalise(mean, !is_first);
        out.copy_from_slice(&difference(mean, &building.w));
        Ok(())
    }

    /// One round of the adjoint. The request carries d at first, and then w̄. Sends w, or at the end
    /// a and, in the cut's `place`, ‖bᵢ‖².
    fn backward(&mut self, unrolled: Unrolled, place: usize, job: Job<T>) -> Computed {
        let Job { sampler, point, carried, out, .. } = job;
        // A worker that missed the rounds on g counts as one that did not move in them.
        let building = self.building.get_or_insert_with(|| PartialCut::new(self.y.clone(), point));
        self.cuts.resize(self.cuts.len().max(place + 1), (Vec::new(), 0.0));
        if unrolled.index == 0 {
            let along = difference(&self.y, &building.w);
            building.w.clone_from(&along);
            add_scaled(&mut building.w, 1.0, carried);
            building.psi.fill(T::zero());
            let first = dot(&along, &self.y);
            self.cuts[place] = (along, first);
        } else {
            building.penalise(carried, true);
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
