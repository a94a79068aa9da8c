//! `alie(eta=search)` and `ipm(eta=search)`: the η that moves the rule's output farthest from μ.
//!
//! Against a rule that selects, the distance rises with η and then drops suddenly; against one that
//! trims, it levels off. So a few coarse tries find the region, and bisection the drop. η stays
//! positive: a push that changes its sign from round to round undoes itself.

use byzopt::{Aggregator, Context, Real, Rows};

use super::statistics::Columns;
use super::strategy::{Attackers, Exchange};
use crate::error::Error;
use crate::vector::{is_finite, norm};

/// The distances from μ to try first, in units of ‖s‖.
const DISTANCES: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 1024.0];
/// Each tries the best η multiplied and divided by a ratio, which falls from √2 to 1.02.
const BISECTIONS: usize = 5;

/// The messages μ + η·`direction`.
pub(super) struct Ray {
    pub(super) direction: Vec<f64>,
    /// The attack's default η. It is tried first, so a search never does worse.
    pub(super) default: f64,
    /// The η at which the message is ‖s‖ from μ.
    pub(super) unit: f64,
}

/// Has the attackers send, for each variable, the strongest message found on its `ray`.
pub(super) fn search<T: Real>(
    exchange: &Exchange<T>,
    attackers: &mut Attackers<T>,
    ray: fn(&Columns<T>) -> Ray,
) -> Result<(), Error> {
    let missing =
        || Error::Invalid(format!("`{}` needs the rule to search against", exchange.attack));
    let rules = exchange.rules.ok_or_else(missing)?;
    let positions: Vec<usize> = attackers.iter().map(|(position, _)| *position).collect();
    let context = Context::new(exchange.f).seeded(exchange.moment.seed, exchange.moment.round);
    let mut searched = Ok(());
    exchange.send_same(attackers, |out| {
        searched = exchange.blocks().try_for_each(|(variable, window, honest)| {
            let call = (rules[variable], &context);
            strongest(&honest, &positions, &ray(&honest), call, &mut out[window])
        });
    });
    searched
}

/// Tries messages on a copy of the rule. The attackers' rows stand at their own `positions`, since
/// ties and buckets depend on them.
fn strongest<T: Real>(
    honest: &Columns<T>,
    positions: &[usize],
    ray: &Ray,
    (rule, context): (&Aggregator<T>, &Context),
    out: &mut [T],
) -> Result<(), Error> {
    let (mut best, mut farthest) = (ray.default, f64::NEG_INFINITY);
    let (mut output, mut error) = (vec![T::zero(); out.len()], Vec::with_capacity(out.len()));
    let mut copy = rule.clone();
    let mut attempt = |eta: f64, best: &mut f64| {
        honest.shifted(eta, &ray.direction, out);
        // A message that overflows would be dropped. If all do, the run is diverging.
        if !is_finite(out) {
            return Ok(false);
        }
        let mut rows = Vec::with_capacity(honest.rows.len() + positions.len());
        rows.extend(&honest.rows);
        positions.iter().for_each(|&position| rows.insert(position, &*out));
        copy.set_state(rule.state())?;
        copy.aggregate(&Rows::from_slices(rows)?, context, &mut output)?;
        error.clear();
        error.extend(honest.centred(&output));
        let distance = norm(&error);
        let is_stronger = distance > farthest;
        if is_stronger {
            (*best, farthest) = (eta, distance);
        }
        Ok::<_, Error>(is_stronger)
    };
    for eta in [ray.default].into_iter().chain(DISTANCES.map(|distance| distance * ray.unit)) {
        attempt(eta, &mut best)?;
    }
    let mut ratio = 2.0_f64;
    for _ in 0..BISECTIONS {
        ratio = ratio.sqrt();
        if !attempt(best * ratio, &mut best)? {
            attempt(best / ratio, &mut best)?;
        }
    }
    honest.shifted(best, &ray.direction, out);
    Ok(())
}
