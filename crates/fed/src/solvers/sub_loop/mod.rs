//! The solvers that find y and z in loops of their own before each step of x. With T = `inner`,
//! N = `terms` and γ the step of z, a round of the BILANTINE-style solver has T + N + 2 exchanges:
//!
//! ```text
//! T times:  y ← y − η_y · AGG(∇_y g)
//! p₀ = AGG(∇_y f);   pⱼ = pⱼ₋₁ − γ · AGG(∇²_yy g · pⱼ₋₁) for j = 1..N;   z = −γ Σ pⱼ
//! x ← x − η_x · AGG(∇_x f + ∇²_xy g · z)
//! ```
//!
//! **FedNest** does not step along the aggregates for y and x. It sends them back to correct the
//! drift of local steps, and aggregates those: 2T + N + 3 exchanges.
//!
//! **AFBO** may use stale replies in every exchange. For y, client i sends the mean of Eᵢ gradients.
//! For the series, pⱼ = AGG(pⱼ₋₁ − γ ∇²_yy gᵢ · pⱼ₋₁): clients send whole terms, not Hessian
//! products. A stale product subtracted from a fresh term would amplify changes by up to (1 + γL)ᴺ,
//! while a stale term can only shrink them.
//!
//! **AFL** is AFBO without the middle line: each client sums its own series.

mod client;
mod server;

use byzopt::grammar::{Call, argument};

pub(crate) use self::client::{Ask, LocalSteps};
use crate::catalogue::{Named, count, size};
use crate::solvers::neumann::{TERMS, terms};

const INNER: u16 = 1;
const FEDNEST_STEPS: u16 = 5;
const AFBO_STEPS: LocalSteps = LocalSteps { count: 1, size: 0.0 };

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SubLoop {
    method: Method,
    inner: u16,
    terms: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Bilantine,
    /// With its number of local steps.
    FedNest(u16),
    Afbo(LocalSteps),
    Afl(LocalSteps),
}

impl Named for SubLoop {
    const DEFAULTS: &[(&str, Self)] = &[
        ("bilantine", Self { method: Method::Bilantine, inner: INNER, terms: TERMS }),
        ("fednest", Self { method: Method::FedNest(FEDNEST_STEPS), inner: INNER, terms: TERMS }),
        ("afbo", Self { method: Method::Afbo(AFBO_STEPS), inner: INNER, terms: TERMS }),
        ("afl", Self { method: Method::Afl(AFBO_STEPS), inner: INNER, terms: TERMS }),
    ];

    fn parse(&mut self, call: &mut Call) -> Result<(), String> {
        if let Method::FedNest(local) = &mut self.method {
            *local = count(call, "local", *local)?;
        }
        (self.inner, self.terms) = (count(call, "inner", INNER)?, terms(call, "terms", TERMS)?);
        if let Method::Afbo(steps) | Method::Afl(steps) = &mut self.method {
            steps.count = count(call, "local", steps.count)?;
            steps.size = size(call, "step", steps.size)?;
        }
        Ok(())
    }

    fn arguments(self) -> Vec<Option<String>> {
        let (local, step) = match self.method {
            Method::Bilantine => (None, None),
            Method::FedNest(local) => (argument("local", local, FEDNEST_STEPS), None),
            Method::Afbo(steps) | Method::Afl(steps) => (
                argument("local", steps.count, AFBO_STEPS.count),
                argument("step", steps.size, AFBO_STEPS.size),
            ),
        };
        let inner = argument("inner", self.inner, INNER);
        vec![inner, argument("terms", self.terms, TERMS), local, step]
    }
}
