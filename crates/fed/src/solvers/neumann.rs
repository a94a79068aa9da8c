//! A client's work on the Neumann series z = −γ Σⱼ (I − γ ∇²_yy g)ʲ ∇_y f, for several solvers.

use byzopt::Real;
use byzopt::grammar::Call;
use serde::{Deserialize, Serialize};

use super::client_half::{Computed, Sampler};
use crate::oracle::{Lower, Upper};
use crate::vector::{add_scaled, scale};

/// The default number of Hessian products in a series.
pub(super) const TERMS: u16 = 5;

pub(super) fn terms(call: &mut Call, key: &'static str, default: u16) -> Result<u16, String> {
    call.number(key, default, "a whole number from 0 to 65535", |_| true)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Series {
    pub(super) terms: u16,
    /// γ.
    pub(super) step: f64,
}

/// The term of a Neumann series that follows `term`: (I − γ ∇²_yy g) · `term`.
pub(super) fn next_term<T: Real>(
    sampler: &mut Sampler<T>,
    (x, y): (&[T], &[T]),
    (term, step): (&[T], f64),
    out: &mut [T],
) -> Computed {
    sampler.lower(x, y, Lower::of_hessian_product(term, out))?;
    scale(out, -step);
    add_scaled(out, 1.0, term);
    Ok(())
}

/// ∇_x fᵢ − ∇²_xy gᵢ (∇²_yy gᵢ)⁻¹ ∇_y fᵢ by a series on this client's data alone, and ∇_y gᵢ if it
/// is asked for.
pub(super) fn local_hypergradient<T: Real>(
    sampler: &mut Sampler<T>,
    series: Series,
    (x, y): (&[T], &[T]),
    (out, gradient): (&mut [T], Option<&mut [T]>),
) -> Computed {
    let (mut direct, [mut term, mut next, mut z]) =
        (x.to_vec(), [(); 3].map(|()| vec![T::zero(); y.len()]));
    sampler.batch.draw = 0;
    sampler.upper(x, y, Upper { gradient_x: Some(&mut direct), gradient_y: Some(&mut term) })?;
    add_scaled(&mut z, -series.step, &term);
    for draw in 1..=series.terms {
        sampler.batch.draw = draw;
        next_term(sampler, (x, y), (&term, series.step), &mut next)?;
        std::mem::swap(&mut term, &mut next);
        add_scaled(&mut z, -series.step, &term);
    }
    sampler.batch.draw = 0;
    let lower = Lower { gradient, direction: &z, hessian_product: None, cross_product: Some(out) };
    sampler.lower(x, y, lower)?;
    add_scaled(out, 1.0, &direct);
    Ok(())
}
