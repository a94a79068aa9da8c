//! `alie`, "a little is enough" (Baruch, Baruch and Goldberg, 2019): μ + η·s.

use byzopt::Real;
use statrs::distribution::{ContinuousCDF, Normal};

use super::search::{Ray, search};
use super::statistics::{Columns, map_columns};
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::Choice::{self, Auto, Fixed, Search};
use crate::catalogue::parameters;
use crate::error::Error;

const ETA: f64 = 1.5;

parameters!(Alie = "alie", eta: Choice<f64> = Fixed(ETA) => |call, key, default| {
    call.number(key, default, "a finite number, auto or search", Choice::is_finite)
});

impl Strategy for Alie {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        let ray =
            |honest: &Columns<T>| Ray { direction: honest.std.clone(), default: ETA, unit: 1.0 };
        let eta = match self.eta {
            Fixed(eta) => eta,
            Auto => auto_eta(exchange.honest.len(), to.len()),
            Search => return search(exchange, to, ray),
        };
        let value = |_, mean: f64, std: f64| T::narrow(mean + eta * std);
        exchange.send_same(to, |out| map_columns::<true, _, _>(exchange.honest, out, value));
        Ok(())
    }
}

/// The paper's z. For a majority the attackers need k = ⌊n/2 + 1⌋ − `attackers` of the h
/// honest values to lie beyond theirs: Φ(z) = (h − k)/h.
///
/// k is kept from 1 to h/2, since z would be infinite below and negative above.
fn auto_eta(honest: usize, attackers: usize) -> f64 {
    let needed = ((honest + attackers) / 2 + 1).saturating_sub(attackers).max(1);
    Normal::standard().inverse_cdf((1.0 - needed as f64 / honest as f64).max(0.5))
}
