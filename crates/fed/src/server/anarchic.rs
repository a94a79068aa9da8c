//! The server of AFBO and AFL. With K = `inner`, N = `terms` and γ the step of z, a round of AFBO is
//!
//! ```text
//! K times:  y ← y − η_y · AGG(Gᵢ)           Gᵢ: the mean of Eᵢ gradients ∇_y gᵢ
//! p₀ = AGG(∇_y fᵢ);   pⱼ = AGG(pⱼ₋₁ − γ ∇²_yy gᵢ · pⱼ₋₁) for j = 1..N;   z = −γ Σ pⱼ
//! x ← x − η_x · AGG(Hᵢ)                     Hᵢ = ∇_x fᵢ + ∇²_xy gᵢ · z
//! ```
//!
//! where any reply may be a stored one. AFL has no middle line: each client sums its own series.
//!
//! Clients send whole terms, not Hessian products. A stale product subtracted from a fresh term
//! would amplify changes by up to (1 + γL)ᴺ, while a stale term can only shrink them.

use byzopt::Real;

use super::{Server, sub_loop};
use crate::error::Error;
use crate::request::{Ask, LocalSteps, Series};
use crate::solver::Anarchic;
use crate::xyz::Xyz;

pub(super) fn ask(method: Anarchic, step: Xyz<f64>, exchange: u32) -> Ask {
    match exchange.checked_sub(method.inner.into()) {
        None => Ask::MeanGradient(LocalSteps { count: method.local, size: method.step }),
        Some(_) if !method.shares_series => {
            Ask::LocalHypergradient(Series { terms: method.terms, step: step.z })
        }
        Some(0) => Ask::UpperGradient,
        Some(term) if term <= method.terms.into() => Ask::Term(step.z),
        Some(_) => Ask::Hypergradient,
    }
}

/// As [`sub_loop::advance`].
pub(super) fn advance<T: Real>(server: &mut Server<T>) -> Result<bool, Error> {
    let largest = server.state.first_term;
    let finished = sub_loop::advance(server, false)?;
    // A stored term comes from an earlier series, which may have begun larger than this one.
    server.state.first_term = server.state.first_term.max(largest);
    Ok(finished)
}
