//! Prometheus, with the mixing matrix 1/n and no constraint. With bars for means, agent i does
//!
//! ```text
//! xᵢ ← x̄ − η_x·uᵢ      yᵢ ← yᵢ − η_y·vᵢ      uᵢ ← ū + pᵢ(new) − pᵢ(old)
//! ```
//!
//! pᵢ and vᵢ estimate the agent's own hypergradient and ∇_y gᵢ. Between refreshes each gains the
//! change of its value on one batch. The agent sends uᵢ, and how far yᵢ is below ȳ.

mod client;
mod server;

pub(crate) use self::client::{Ask, Tracking};
use crate::catalogue::{count, large_batch, parameters};
use crate::solvers::neumann::{TERMS, terms};

parameters!(Prometheus = "prometheus",
    terms: u16 = TERMS => terms,
    period: u16 = 10 => count,
    refresh: Option<usize> = None => |call, key, _| large_batch(call, key)
);
