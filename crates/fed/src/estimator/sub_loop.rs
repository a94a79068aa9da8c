//! The client's side of FedNest and of the BILANTINE-style solver.

use byzopt::Real;

use super::{Computed, Sampler};
use crate::oracle::{Lower, Upper};
use crate::request::LocalSteps;
use crate::vector::add_scaled;
use crate::xyz::Point;

/// ∇_x F + ∇²_xy G · z.
pub(crate) fn hypergradient<T: Real>(
    sampler: &mut Sampler<T>,
    point: &Point<T>,
    out: &mut [T],
    scratch: &mut Vec<T>,
) -> Computed {
    let lower = Lower { direction: &point.z, cross_product: Some(out), ..Lower::default() };
    sampler.lower(&point.x, &point.y, lower)?;
    scratch.resize(out.len(), T::zero());
    sampler.upper(&point.x, &point.y, Upper::of_gradient_x(scratch))?;
    add_scaled(out, 1.0, scratch);
    Ok(())
}

/// FedNest's local steps w ← w − η·(∇(w; ξ) − ∇(start; ξ) + `global`), each on a fresh batch ξ.
///
/// Writes the sum of their directions, so that `start − η·out` is where they end.
pub(crate) fn local_steps<T: Real>(
    sampler: &mut Sampler<T>,
    steps: LocalSteps,
    (start, global): (&[T], &[T]),
    out: &mut [T],
    gradient: impl Fn(&mut Sampler<T>, &[T], &mut [T]) -> Computed,
) -> Computed {
    // In the first step the two local gradients are the same.
    out.copy_from_slice(global);
    let (mut moved, mut local) = (start.to_vec(), start.to_vec());
    for draw in 1..steps.count {
        sampler.draw = draw;
        moved.copy_from_slice(start);
        add_scaled(&mut moved, -steps.size, out);
        gradient(sampler, &moved, &mut local)?;
        add_scaled(out, 1.0, &local);
        gradient(sampler, start, &mut local)?;
        add_scaled(out, -1.0, &local);
        add_scaled(out, 1.0, global);
    }
    Ok(())
}
