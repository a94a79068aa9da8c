//! `ipm`, inner product manipulation: (1 − η)·μ.

use byzopt::Real;

use super::search::{Ray, search};
use super::statistics::Columns;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::Choice::{self, Auto, Fixed};
use crate::catalogue::parameters;
use crate::error::Error;
use crate::vector::norm;

const ETA: f64 = 1.1;

parameters!(Ipm = "ipm", eta: Choice<f64> = Fixed(ETA) => |call, key, default| {
    call.number(key, default, "a finite number or search", |eta| eta != Auto && eta.is_finite())
});

impl Strategy for Ipm {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        let Fixed(eta) = self.eta else { return search(exchange, to, ray) };
        exchange.send_from_mean(to, |_, mean| (1.0 - eta) * mean);
        Ok(())
    }
}

/// μ shrinks as a run converges and the spread does not, so no fixed range of η would do.
fn ray<T: Real>(honest: &Columns<T>) -> Ray {
    let unit = norm(&honest.std) / norm(&honest.mean);
    let direction = honest.mean.iter().map(|mean| -mean).collect();
    Ray { direction, default: ETA, unit: if unit.is_normal() { unit } else { 1.0 } }
}
