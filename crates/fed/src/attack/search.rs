//! `alie(eta=search)` and `ipm(eta=search)`: the η that moves the rule's output farthest from μ.
//!
//! Against a rule that selects, the distance rises with η and then falls off an edge; against one
//! that trims, it levels off. So a coarse ladder finds the region, and bisection the edge. η stays
//! positive: a push that changes its sign from round to round undoes itself.

use byzopt::{Aggregator, Context, Real, Rows};

use super::spelling::{ALIE, IPM};
use super::statistics::Cloud;
use crate::error::Error;
use crate::vector::{is_finite, norm};

/// The distances from μ to try first, in units of ‖s‖.
const LADDER: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 1024.0];
/// Each takes the root of the ratio to the neighbours, from 2 down to 1.02.
const BISECTIONS: usize = 5;

/// The messages μ + η·`direction`.
pub(super) struct Ray {
    direction: Vec<f64>,
    /// The attack's default η. It is tried first, so a search never does worse.
    default: f64,
    /// The η at which the message is ‖s‖ from μ.
    unit: f64,
}

impl Ray {
    pub(super) fn alie<T: Real>(cloud: &Cloud<T>) -> Self {
        Self { direction: cloud.std.clone(), default: ALIE, unit: 1.0 }
    }

    /// μ shrinks as a run converges and the spread does not, so no fixed range of η would do.
    pub(super) fn ipm<T: Real>(cloud: &Cloud<T>) -> Self {
        let unit = norm(&cloud.std) / norm(&cloud.mean);
        let direction = cloud.mean.iter().map(|mean| -mean).collect();
        Self { direction, default: IPM, unit: if unit.is_normal() { unit } else { 1.0 } }
    }
}

/// The call that the server is about to make for one variable.
pub(super) struct Trial<'a, T> {
    pub(super) cloud: &'a Cloud<'a, T>,
    /// Where the attackers' rows stand, in rising order. Ties and buckets depend on it.
    pub(super) positions: &'a [usize],
    pub(super) context: Context,
}

impl<T: Real> Trial<'_, T> {
    /// Writes the strongest message found.
    pub(super) fn strongest(
        &self,
        ray: &Ray,
        rule: &Aggregator<T>,
        out: &mut [T],
    ) -> Result<(), Error> {
        let (mut best, mut farthest) = (ray.default, f64::NEG_INFINITY);
        let (mut output, mut error) = (vec![T::zero(); out.len()], Vec::with_capacity(out.len()));
        let mut copy = rule.clone();
        let mut attempt = |eta: f64, best: &mut f64| {
            self.cloud.shifted(eta, &ray.direction, out);
            // A message that overflows would be dropped. If all do, the run is diverging.
            if !is_finite(out) {
                return Ok(false);
            }
            copy.set_state(rule.state())?;
            copy.aggregate(&self.rows(out)?, &self.context, &mut output)?;
            error.clear();
            error.extend(self.cloud.centred(&output));
            let distance = norm(&error);
            let is_stronger = distance > farthest;
            if is_stronger {
                (*best, farthest) = (eta, distance);
            }
            Ok::<_, Error>(is_stronger)
        };
        for eta in [ray.default].into_iter().chain(LADDER.map(|rung| rung * ray.unit)) {
            attempt(eta, &mut best)?;
        }
        let mut ratio = 2.0_f64;
        for _ in 0..BISECTIONS {
            ratio = ratio.sqrt();
            if !attempt(best * ratio, &mut best)? {
                attempt(best / ratio, &mut best)?;
            }
        }
        self.cloud.shifted(best, &ray.direction, out);
        Ok(())
    }

    fn rows<'a>(&'a self, message: &'a [T]) -> Result<Rows<'a, T>, byzopt::Error> {
        let mut rows = Vec::with_capacity(self.cloud.rows.len() + self.positions.len());
        rows.extend(&self.cloud.rows);
        self.positions.iter().for_each(|&position| rows.insert(position, message));
        Rows::from_slices(rows)
    }
}
