//! The probabilistic estimator of BR-FedBiP, equation (11), for the directions ψ at uᵏ = (x, y, z):
//!
//! ```text
//! vᵏ = ψ(uᵏ; b')                        if the coin cₖ is 1
//! vᵏ = vᵏ⁻¹ + ψ(uᵏ; b) − ψ(uᵏ⁻¹; b)     otherwise, with one batch b at both points
//! ```
//!
//! Appendix I.1 prints uᵏ in the last term, which would freeze the estimate between refreshes.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use super::directions::directions;
use crate::solvers::client_half::{Computed, Job};
use crate::vector::add_scaled;
use crate::xyz::Point;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Page {
    /// The coin cₖ, which all clients share.
    pub(super) refresh: bool,
    /// b'.
    pub(super) refresh_batch: usize,
}

impl Page {
    /// The cost of vᵏ, in evaluations of ψ on `batch` samples.
    pub(super) fn batches(self, batch: usize) -> f64 {
        if self.refresh { self.refresh_batch as f64 / batch as f64 } else { 2.0 }
    }

    /// Sends vᵏ. `estimate` is vᵏ⁻¹ and `previous` is uᵏ⁻¹, and both move on to k.
    pub(super) fn update<T: Real>(
        self,
        estimate: &mut Vec<T>,
        previous: &mut Option<Point<T>>,
        Job { sampler, point, out, scratch, .. }: Job<T>,
    ) -> Computed {
        // Taken out, so that a failed oracle call leads to a refresh.
        let last = previous.take();
        if let Some(last) = last.as_ref().filter(|_| !self.refresh) {
            // Subtracting first cancels exactly without noise, so no rounding error builds up.
            directions(sampler, last, out, scratch)?;
            add_scaled(estimate, -1.0, out);
            directions(sampler, point, out, scratch)?;
            add_scaled(out, 1.0, estimate);
        } else {
            sampler.batch.size = self.refresh_batch;
            directions(sampler, point, out, scratch)?;
        }
        (*out).clone_into(estimate);
        let kept = previous.insert(last.unwrap_or_default()).each_mut();
        kept.into_iter().zip(point.each_ref()).for_each(|(old, new)| old.clone_from(new));
        Ok(())
    }
}
