//! The stochastic directions of BR-FedBi, equation (5), on independent upper and lower batches:
//!
//! ```text
//! D_x = ∇²_xy G · z + ∇_x F      D_y = ∇_y G      D_z = ∇²_yy G · z + ∇_y F
//! ```

use byzopt::Real;

use crate::oracle::{Lower, Upper};
use crate::solvers::client_half::{Computed, Sampler};
use crate::vector::add_scaled;
use crate::xyz::Point;

/// Writes the three directions to `out`, one after another.
pub(crate) fn directions<T: Real>(
    sampler: &mut Sampler<T>,
    point: &Point<T>,
    out: &mut [T],
    scratch: &mut Vec<T>,
) -> Computed {
    let out = point.shape().split(out);
    let lower = Lower {
        gradient: Some(out.y),
        direction: &point.z,
        hessian_product: Some(out.z),
        cross_product: Some(out.x),
    };
    sampler.lower(&point.x, &point.y, lower)?;

    scratch.resize(point.x.len() + point.y.len(), T::zero());
    let (gradient_x, gradient_y) = scratch.split_at_mut(point.x.len());
    let upper = Upper { gradient_x: Some(gradient_x), gradient_y: Some(gradient_y) };
    sampler.upper(&point.x, &point.y, upper)?;
    add_scaled(out.x, 1.0, gradient_x);
    add_scaled(out.z, 1.0, gradient_y);
    Ok(())
}
