//! The master of ADBO and SDBO. Its x and y are the consensus copies; worker i has xᵢ and yᵢ.
//! Bars are means over the workers, taken with the rule.
//!
//! The lower level is the constraint h ≤ 0, where h = mean ‖yᵢ − y'ᵢ‖² + ‖y − y'‖² and the primed
//! values come from K rounds of descent on g. Each cut is half a linearisation of h:
//!
//! ```text
//! c = aᵀx + mean bᵢᵀyᵢ + dᵀy + κ         bᵢ = yᵢ − y'ᵢ,  d = y − y',  a = ½ ∂h/∂x
//! x ← x − η_x (Σ λa − θ̄)      y ← y − η_y Σ λd      λ ← max(0, (1 − decay)·λ + dual·c/w)
//! ```
//!
//! w = η_y·h + η_x‖a‖² is how far a unit of λ moves c in one step. Cuts flatten as h falls, so no
//! fixed step of λ would suit them all.
//!
//! A round is one such step. Every so often 2K exchanges come first: K find y', and K find a.

use std::mem::swap;

use byzopt::Real;
use serde::{Deserialize, Serialize};

use super::{Server, descend};
use crate::error::Error;
use crate::request::{Ask, Primal, Unrolled};
use crate::solver::Planes;
use crate::stream::Moment;
use crate::vector::{add_scaled, dot, is_finite};
use crate::xyz::{Point, Shape, Xyz};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Cut<T> {
    /// a and d. Both are empty before the cut is first made.
    along_x: Vec<T>,
    along_y: Vec<T>,
    /// κ, given that workers count bᵢᵀyᵢ from where they stood when the cut was made.
    offset: f64,
    /// h and ‖a‖².
    squares: [f64; 2],
    multiplier: f64,
}

impl<T: Real> Cut<T> {
    fn blank() -> Self {
        Self { along_x: vec![], along_y: vec![], offset: 0.0, squares: [0.0; 2], multiplier: 0.0 }
    }

    pub(super) fn fits(&self, shape: Shape) -> bool {
        [0, shape.x].contains(&self.along_x.len()) && [0, shape.y].contains(&self.along_y.len())
    }

    fn at(&self, x: &[T], y: &[T]) -> f64 {
        dot(&self.along_x, x) + dot(&self.along_y, y)
    }
}

/// The place of the next cut. It stays the same until the multipliers take their next step.
pub(super) fn weakest<T>(cuts: &[Cut<T>]) -> usize {
    (0..cuts.len()).min_by(|&a, &b| cuts[a].multiplier.total_cmp(&cuts[b].multiplier)).unwrap_or(0)
}

pub(super) fn ask<T>(method: Planes, step: Xyz<f64>, moment: Moment, cuts: &[Cut<T>]) -> Ask {
    let (rounds, count) = (method.inner, method.cuts);
    let unrolled = |index: u32| Unrolled { index: index as u16, rounds, step: step.z };
    let cutting = moment.round.is_multiple_of(method.every.into());
    match moment.exchange.checked_sub(rounds.into()) {
        None if cutting => Ask::Forward(unrolled(moment.exchange)),
        Some(index) if cutting && index < rounds.into() => {
            Ask::Backward { unrolled: unrolled(index), place: weakest(cuts) as u16, cuts: count }
        }
        _ => Ask::Primal(Primal { step_x: step.x, step_y: step.y, cuts: count }),
    }
}

/// Uses the aggregate. If that ends the round, returns true and leaves the old x in `server.work`.
pub(super) fn advance<T: Real>(server: &mut Server<T>, method: Planes) -> Result<bool, Error> {
    let (request, cuts, next) =
        (&mut server.state.request, &mut server.state.cuts, &mut server.work);
    let (Point { x, y, .. }, carried) = (&request.point, &mut request.carried);
    match request.ask {
        Ask::Forward(unrolled) => {
            descend("y", if unrolled.index == 0 { y } else { carried }, 1.0, &mut next.y)?;
            if unrolled.is_last() {
                descend("y", y, 1.0, &mut next.y)?;
                cuts.resize_with(method.cuts.into(), Cut::blank);
                let place = weakest(cuts);
                cuts[place] = Cut { along_y: next.y.clone(), ..Cut::blank() };
            }
            swap(carried, &mut next.y);
        }
        Ask::Backward { unrolled, .. } if !unrolled.is_last() => swap(carried, &mut next.y),
        Ask::Backward { place, .. } => {
            let (place, cut) = (usize::from(place), &mut cuts[usize::from(place)]);
            let gap = next.z[place].widen().max(0.0) + dot(&cut.along_y, &cut.along_y);
            let offset = gap / 2.0 - dot(&next.x, x) - dot(&cut.along_y, y);
            let squares = [gap, dot(&next.x, &next.x)];
            if !(offset + squares[1]).is_finite() {
                return Err(Error::Diverged("a cut overflowed".into()));
            }
            (cut.along_x, cut.offset, cut.squares) = (next.x.clone(), offset, squares);
            *carried = cuts.iter().map(|cut| T::narrow(cut.multiplier)).collect();
        }
        _ => return step(server, method).map(|()| true),
    }
    Ok(false)
}

/// The aggregates are θ̄ for x, and the means of bᵢᵀyᵢ for z.
fn step<T: Real>(server: &mut Server<T>, method: Planes) -> Result<(), Error> {
    let (request, cuts, next) =
        (&mut server.state.request, &mut server.state.cuts, &mut server.work);
    let (point, step) = (&mut request.point, server.settings.step);
    next.x.iter_mut().for_each(|value| *value = -*value);
    next.y.resize(point.y.len(), T::zero());
    for cut in cuts.iter().filter(|cut| cut.multiplier > 0.0) {
        add_scaled(&mut next.x, cut.multiplier, &cut.along_x);
        add_scaled(&mut next.y, cut.multiplier, &cut.along_y);
    }
    descend("x", &point.x, step.x, &mut next.x)?;
    descend("y", &point.y, step.y, &mut next.y)?;

    let ascend = |(cut, workers): (&Cut<T>, &T)| {
        let value = cut.offset + cut.at(&next.x, &next.y) + workers.widen();
        let weight = step.y * cut.squares[0] + step.x * cut.squares[1];
        let rise = if weight > 0.0 { method.dual * value / weight } else { 0.0 };
        T::narrow(((1.0 - method.decay) * cut.multiplier + rise).max(0.0))
    };
    let multipliers: Vec<T> = cuts.iter().zip(&next.z).map(ascend).collect();
    if !is_finite(&multipliers) {
        return Err(Error::Diverged("the multiplier of a cut overflowed".into()));
    }
    cuts.iter_mut().zip(&multipliers).for_each(|(cut, value)| cut.multiplier = value.widen());
    request.carried = multipliers;
    swap(&mut point.x, &mut next.x);
    swap(&mut point.y, &mut next.y);
    Ok(())
}
