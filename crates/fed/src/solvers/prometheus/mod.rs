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

use byzopt::grammar::{Call, argument};

pub(crate) use self::client::{Ask, Tracking};
use crate::catalogue::{self, Named};
use crate::solvers::neumann::{TERMS, parse_terms};

const PERIOD: u16 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Prometheus {
    terms: u16,
    period: u16,
    refresh: Option<usize>,
}

impl Named for Prometheus {
    const DEFAULTS: &[(&str, Self)] =
        &[("prometheus", Self { terms: TERMS, period: PERIOD, refresh: None })];

    fn parse(&mut self, call: &mut Call) -> Result<(), String> {
        (self.terms, self.period) = (parse_terms(call)?, catalogue::count(call, "period", PERIOD)?);
        self.refresh = catalogue::refresh(call)?;
        Ok(())
    }

    fn arguments(self) -> Vec<Option<String>> {
        let refresh = self.refresh.map(|size| format!("refresh={size}"));
        vec![argument("terms", self.terms, TERMS), argument("period", self.period, PERIOD), refresh]
    }
}
