//! `bit-flip`: −μ.

use byzopt::Real;

use super::parameters::parameters;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::error::Error;

parameters!(BitFlip = "bit-flip");

impl Strategy for BitFlip {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_from_mean(to, |_, mean| -mean);
        Ok(())
    }
}
