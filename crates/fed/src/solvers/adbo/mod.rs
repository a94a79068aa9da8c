//! ADBO, and its synchronous form SDBO. The server's x and y are the consensus copies, and worker i
//! has xᵢ and yᵢ. Bars are means over the workers, taken with the rule.
//!
//! The lower level is the constraint h ≤ 0, where h = mean ‖yᵢ − y'ᵢ‖² + ‖y − y'‖² and the primed
//! values come from K rounds of descent on g. Each cut is half a linearisation of h:
//!
//! ```text
//! c = aᵀx + mean bᵢᵀyᵢ + dᵀy + κ         bᵢ = yᵢ − y'ᵢ,  d = y − y',  a = ½ ∂h/∂x
//! x ← x − η_x (Σ λa − θ̄)      y ← y − η_y Σ λd      λ ← max(0, (1 − decay)·λ + dual·c/w)
//! ```
//!
//! w = η_y·h + η_x‖a‖² is how far a unit of λ moves c in one step. Cuts flatten as h falls, so no
//! fixed step of λ would suit them all.
//!
//! A round is one such step. Every so often 2K exchanges come first: K find y', and K find a.

mod client;
mod server;

use byzopt::grammar::{Call, argument};

pub(crate) use self::client::{Ask, Backward, Primal, Unrolled};
use crate::catalogue::{Named, count, size};

const ADBO: Adbo =
    Adbo { is_asynchronous: true, inner: 5, every: 10, cuts: 10, dual: 0.1, decay: 0.03 };

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Adbo {
    is_asynchronous: bool,
    /// K.
    inner: u16,
    every: u16,
    cuts: u16,
    dual: f64,
    decay: f64,
}

impl Named for Adbo {
    const DEFAULTS: &[(&str, Self)] =
        &[("adbo", ADBO), ("sdbo", Self { is_asynchronous: false, ..ADBO })];

    fn parse(&mut self, call: &mut Call) -> Result<(), String> {
        self.inner = count(call, "inner", self.inner)?;
        self.every = count(call, "every", self.every)?;
        self.cuts = count(call, "cuts", self.cuts)?;
        self.dual = size(call, "dual", self.dual)?;
        let is_part = |part| (0.0..=1.0).contains(&part);
        self.decay = call.number("decay", self.decay, "from 0 to 1", is_part)?;
        Ok(())
    }

    fn arguments(self) -> Vec<Option<String>> {
        vec![
            argument("inner", self.inner, ADBO.inner),
            argument("every", self.every, ADBO.every),
            argument("cuts", self.cuts, ADBO.cuts),
            argument("dual", self.dual, ADBO.dual),
            argument("decay", self.decay, ADBO.decay),
        ]
    }
}
