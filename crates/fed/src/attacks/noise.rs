//! `noise`: μ + N(0, std²), drawn for each attacker.

use byzopt::Real;

use super::parameters::parameters;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::size;
use crate::error::Error;

parameters!(Noise = "noise", std: f64 = 1.0 => size);

impl Strategy for Noise {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_from_mean(to, |_, mean| mean);
        exchange.add_noise(to, self.std);
        Ok(())
    }
}
