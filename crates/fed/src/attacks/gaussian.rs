//! `gaussian`: N(mean, std²), drawn for each attacker.

use byzopt::Real;

use super::parameters::{finite, parameters};
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::size;
use crate::error::Error;

parameters!(Gaussian = "gaussian", mean: f64 = 0.0 => finite, std: f64 = 1.0 => size);

impl Strategy for Gaussian {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_same(to, |out| out.fill(T::narrow(self.mean)));
        exchange.add_noise(to, self.std);
        Ok(())
    }
}
