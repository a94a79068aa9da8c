//! The server of the sub-loop solvers. With T = `inner`, N = `terms` and γ the step of z, a round is
//!
//! ```text
//! T times:  y ← y − η_y · AGG(∇_y g)
//! p₀ = AGG(∇_y f);   pⱼ = pⱼ₋₁ − γ · AGG(∇²_yy g · pⱼ₋₁) for j = 1..N;   z = −γ Σ pⱼ
//! x ← x − η_x · AGG(∇_x f + ∇²_xy g · z)
//! ```
//!
//! That is the BILANTINE-style solver, with T + N + 2 exchanges. FedNest does not step along the
//! aggregates for y and x. It sends them back to correct the drift of local steps, and aggregates
//! those: 2T + N + 3 exchanges.

use std::mem::swap;

use byzopt::Real;

use super::{Server, descend};
use crate::error::Error;
use crate::request::{Ask, LocalSteps};
use crate::solver::Loops;
use crate::vector::norm;
use crate::xyz::Xyz;

/// With a convex g and γ ≤ 1/L the terms never grow. This much is more than noise explains.
const DIVERGENT_GROWTH: f64 = 10.0;
pub(crate) const GROWING_SERIES: &str = "the Neumann series grows";

pub(super) fn ask(loops: Loops, step: Xyz<f64>, exchange: u32) -> Ask {
    let series = u32::from(loops.inner) * if loops.local.is_some() { 2 } else { 1 };
    let hypergradient = series + 1 + u32::from(loops.terms);
    match loops.local {
        Some(count) if exchange < series && exchange % 2 == 1 => {
            Ask::LocalLower(LocalSteps { count, size: step.y })
        }
        Some(count) if exchange > hypergradient => {
            Ask::LocalUpper(LocalSteps { count, size: step.x })
        }
        _ if exchange < series => Ask::LowerGradient,
        _ if exchange == series => Ask::UpperGradient,
        _ if exchange < hypergradient => Ask::HessianProduct,
        _ => Ask::Hypergradient,
    }
}

/// Uses the aggregate. If that ends the round, returns true and leaves the old x in `server.work`.
pub(super) fn advance<T: Real>(
    server: &mut Server<T>,
    corrects_drift: bool,
) -> Result<bool, Error> {
    let (request, next, step) = (&mut server.state.request, &mut server.work, server.settings.step);
    let (point, carried) = (&mut request.point, &mut request.carried);
    match request.ask {
        Ask::LowerGradient if corrects_drift => carried.clone_from(&next.y),
        Ask::Hypergradient if corrects_drift => carried.clone_from(&next.x),
        Ask::LowerGradient | Ask::LocalLower(_) | Ask::MeanGradient(_) => {
            descend("y", &point.y, step.y, &mut next.y)?;
            swap(&mut point.y, &mut next.y);
        }
        Ask::UpperGradient => {
            let sum = with_term(&vec![T::zero(); point.z.len()], step.z, &next.z)?;
            (point.z, server.state.first_term) = (sum, norm(&next.z).min(f64::MAX));
            swap(carried, &mut next.z);
        }
        Ask::HessianProduct | Ask::Term(_) => {
            if request.ask == Ask::HessianProduct {
                descend("the Neumann series", carried, step.z, &mut next.z)?;
            }
            if norm(&next.z) > DIVERGENT_GROWTH * server.state.first_term {
                return Err(Error::Diverged(format!(
                    "{GROWING_SERIES}; either the step of z, {:?}, is above 2 over the \
                     largest curvature of g, or attackers get past the rule",
                    step.z
                )));
            }
            point.z = with_term(&point.z, step.z, &next.z)?;
            swap(carried, &mut next.z);
        }
        _ => {
            descend("x", &point.x, step.x, &mut next.x)?;
            swap(&mut point.x, &mut next.x);
            carried.clear();
            return Ok(true);
        }
    }
    Ok(false)
}

fn with_term<T: Real>(sum: &[T], step: f64, term: &[T]) -> Result<Vec<T>, Error> {
    let mut next = term.to_vec();
    descend("z", sum, step, &mut next).map(|()| next)
}
