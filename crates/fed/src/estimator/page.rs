//! The probabilistic estimator of BR-FedBiP, equation (11), for the directions ψ at uᵏ = (x, y, z):
//!
//! ```text
//! vᵏ = ψ(uᵏ; b')                        if the coin cₖ is 1
//! vᵏ = vᵏ⁻¹ + ψ(uᵏ; b) − ψ(uᵏ⁻¹; b)     otherwise, with one batch b at both points
//! ```
//!
//! Appendix I.1 prints uᵏ in the last term, which would freeze the estimate between refreshes.

use byzopt::Real;

use super::directions::directions;
use super::{Computed, Sampler};
use crate::vector::add_scaled;
use crate::xyz::Point;

/// Writes vᵏ for a coin of 0 to `out`. `estimate` is vᵏ⁻¹, which was taken at `previous`.
pub(crate) fn correct<T: Real>(
    sampler: &mut Sampler<T>,
    (estimate, previous): (&mut [T], &Point<T>),
    point: &Point<T>,
    out: &mut [T],
    scratch: &mut Vec<T>,
) -> Computed {
    // Subtracting first cancels exactly when there is no noise, so no rounding error builds up.
    directions(sampler, previous, out, scratch)?;
    add_scaled(estimate, -1.0, out);
    directions(sampler, point, out, scratch)?;
    add_scaled(out, 1.0, estimate);
    Ok(())
}
