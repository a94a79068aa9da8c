//! The server: it keeps the cuts and their multipliers.

use std::mem::swap;

use byzopt::Real;
use serde::{Deserialize, Serialize};

use super::Adbo;
use super::client::{Ask, Backward, Primal, Unrolled};
use crate::error::Error;
use crate::solvers::server_half::{Conditions, Reuse, ServerHalf, Traits, Update, descend};
use crate::stream::Moment;
use crate::vector::{add_scaled, dot, is_finite};
use crate::xyz::{Point, Shape, Xyz};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cut<T> {
    /// a and d. Both are empty before the cut is first made.
    along_x: Vec<T>,
    along_y: Vec<T>,
    /// κ, given that workers count bᵢᵀyᵢ from where they stood when the cut was made.
    offset: f64,
    /// h and ‖a‖².
    squares: [f64; 2],
    multiplier: f64,
}

impl<T> Cut<T> {
    fn blank() -> Self {
        Self { along_x: vec![], along_y: vec![], offset: 0.0, squares: [0.0; 2], multiplier: 0.0 }
    }
}

/// The place of the next cut, which replaces the one with the least multiplier. It stays the same
/// until the multipliers take their next step.
fn next_place<T>(cuts: &[Cut<T>]) -> usize {
    (0..cuts.len()).min_by(|&a, &b| cuts[a].multiplier.total_cmp(&cuts[b].multiplier)).unwrap_or(0)
}

impl ServerHalf for Adbo {
    type Ask = Ask;
    type State<T> = Vec<Cut<T>>;

    fn traits(self) -> Traits {
        Traits { is_timed: true, is_asynchronous: self.is_asynchronous, ..Traits::default() }
    }

    fn ask<T>(self, cuts: &Vec<Cut<T>>, &Conditions { moment, step, .. }: &Conditions) -> Ask {
        let (rounds, count) = (self.inner, self.cuts);
        let unrolled = |index: u32| Unrolled { index: index as u16, rounds, step: step.z };
        let cutting = moment.round.is_multiple_of(self.every.into());
        match moment.exchange.checked_sub(rounds.into()) {
            None if cutting => Ask::Forward(unrolled(moment.exchange)),
            Some(index) if cutting && index < rounds.into() => {
                let place = next_place(cuts) as u16;
                Ask::Backward(Backward { unrolled: unrolled(index), place, cuts: count })
            }
            _ => Ask::Primal(Primal { step_x: step.x, step_y: step.y, cuts: count }),
        }
    }

    fn advance<T: Real>(self, cuts: &mut Vec<Cut<T>>, update: Update<T>) -> Result<bool, Error> {
        let Update { now, point, carried, next, .. } = update;
        let Point { x, y, .. } = &*point;
        match self.ask(cuts, now) {
            Ask::Forward(unrolled) => {
                descend("y", if unrolled.index == 0 { y } else { carried }, 1.0, &mut next.y)?;
                if unrolled.is_last() {
                    descend("y", y, 1.0, &mut next.y)?;
                    cuts.resize_with(self.cuts.into(), Cut::blank);
                    let place = next_place(cuts);
                    cuts[place] = Cut { along_y: next.y.clone(), ..Cut::blank() };
                }
                swap(carried, &mut next.y);
            }
            Ask::Backward(ask) if !ask.unrolled.is_last() => swap(carried, &mut next.y),
            Ask::Backward(Backward { place, .. }) => {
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
            Ask::Primal(_) => {
                *carried = primal_dual_step(self, now.step, cuts, point, next)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Only the primal steps are asynchronous. A new cut takes over the place of an old one.
    fn reuse<T>(self, cuts: &Vec<Cut<T>>, now: &Conditions) -> Option<Reuse> {
        let cleared = (now.moment.exchange > 0).then(|| next_place(cuts));
        (self.is_asynchronous && matches!(self.ask(cuts, now), Ask::Primal(_)))
            .then_some(Reuse { cleared, ..Reuse::default() })
    }

    fn fits<T>(running: Option<Self>, cuts: &Vec<Cut<T>>, moment: Moment, shape: Shape) -> bool {
        // The places of all cuts are made when the first rounds on g end.
        let made = running.filter(|adbo| moment.round > 0 || moment.exchange >= adbo.inner.into());
        let fits = |cut: &Cut<T>| {
            [0, shape.x].contains(&cut.along_x.len()) && [0, shape.y].contains(&cut.along_y.len())
        };
        cuts.len() == made.map_or(0, |adbo| adbo.cuts.into()) && cuts.iter().all(fits)
    }
}

/// Returns the new multipliers. `next` holds θ̄ for x, and the means of bᵢᵀyᵢ for z.
fn primal_dual_step<T: Real>(
    method: Adbo,
    step: Xyz<f64>,
    cuts: &mut [Cut<T>],
    point: &mut Point<T>,
    next: &mut Point<T>,
) -> Result<Vec<T>, Error> {
    next.x.iter_mut().for_each(|value| *value = -*value);
    next.y.resize(point.y.len(), T::zero());
    for cut in cuts.iter().filter(|cut| cut.multiplier > 0.0) {
        add_scaled(&mut next.x, cut.multiplier, &cut.along_x);
        add_scaled(&mut next.y, cut.multiplier, &cut.along_y);
    }
    descend("x", &point.x, step.x, &mut next.x)?;
    descend("y", &point.y, step.y, &mut next.y)?;

    let ascend = |(cut, workers): (&Cut<T>, &T)| {
        let own = dot(&cut.along_x, &next.x) + dot(&cut.along_y, &next.y);
        let value = cut.offset + own + workers.widen();
        let weight = step.y * cut.squares[0] + step.x * cut.squares[1];
        let rise = if weight > 0.0 { method.dual * value / weight } else { 0.0 };
        T::narrow(((1.0 - method.decay) * cut.multiplier + rise).max(0.0))
    };
    let multipliers: Vec<T> = cuts.iter().zip(&next.z).map(ascend).collect();
    if !is_finite(&multipliers) {
        return Err(Error::Diverged("the multiplier of a cut overflowed".into()));
    }
    cuts.iter_mut().zip(&multipliers).for_each(|(cut, value)| cut.multiplier = value.widen());
    swap(&mut point.x, &mut next.x);
    swap(&mut point.y, &mut next.y);
    Ok(multipliers)
}
