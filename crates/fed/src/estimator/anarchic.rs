//! The client's side of AFBO and AFL.

use byzopt::Real;

use super::{Computed, Sampler};
use crate::oracle::{Lower, Upper};
use crate::request::{LocalSteps, Series};
use crate::vector::{add_scaled, scale};

/// Gᵢ: the mean of the gradients along local steps from y, each on a fresh batch.
pub(crate) fn mean_gradient<T: Real>(
    sampler: &mut Sampler<T>,
    steps: LocalSteps,
    (x, y): (&[T], &[T]),
    out: &mut [T],
) -> Computed {
    sampler.lower(x, y, Lower::of_gradient(out))?;
    let (mut moved, mut gradient) = (y.to_vec(), y.to_vec());
    for draw in 1..steps.count {
        sampler.draw = draw;
        moved.copy_from_slice(y);
        add_scaled(&mut moved, -steps.size, out);
        sampler.lower(x, &moved, Lower::of_gradient(&mut gradient))?;
        add_scaled(out, 1.0, &gradient);
    }
    scale(out, f64::from(steps.count.max(1)).recip());
    Ok(())
}

/// The term of a Neumann series that follows `term`: (I − γ ∇²_yy g) · `term`.
pub(crate) fn next_term<T: Real>(
    sampler: &mut Sampler<T>,
    (x, y): (&[T], &[T]),
    (term, step): (&[T], f64),
    out: &mut [T],
) -> Computed {
    let lower = Lower { direction: term, hessian_product: Some(out), ..Lower::default() };
    sampler.lower(x, y, lower)?;
    scale(out, -step);
    add_scaled(out, 1.0, term);
    Ok(())
}

/// ∇_x fᵢ − ∇²_xy gᵢ (∇²_yy gᵢ)⁻¹ ∇_y fᵢ by a series on this client's data alone, and ∇_y gᵢ if it
/// is asked for.
pub(crate) fn local_hypergradient<T: Real>(
    sampler: &mut Sampler<T>,
    series: Series,
    (x, y): (&[T], &[T]),
    (out, gradient): (&mut [T], Option<&mut [T]>),
) -> Computed {
    let (mut direct, [mut term, mut next, mut z]) =
        (x.to_vec(), [(); 3].map(|()| vec![T::zero(); y.len()]));
    sampler.draw = 0;
    sampler.upper(x, y, Upper { gradient_x: Some(&mut direct), gradient_y: Some(&mut term) })?;
    add_scaled(&mut z, -series.step, &term);
    for draw in 1..=series.terms {
        sampler.draw = draw;
        next_term(sampler, (x, y), (&term, series.step), &mut next)?;
        std::mem::swap(&mut term, &mut next);
        add_scaled(&mut z, -series.step, &term);
    }
    sampler.draw = 0;
    let lower = Lower { gradient, direction: &z, hessian_product: None, cross_product: Some(out) };
    sampler.lower(x, y, lower)?;
    add_scaled(out, 1.0, &direct);
    Ok(())
}
