//! `far`: μ + bias for x and y, and μ − bias for z. z enters the hypergradient with the other sign,
//! so the three biases add up.

use byzopt::Real;

use super::parameters::{finite, parameters};
use super::strategy::{Attackers, Exchange, Strategy};
use crate::error::Error;

parameters!(Far = "far", bias: f64 = 1e6 => finite);

impl Strategy for Far {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        let (Self { bias }, z) = (self, exchange.shape.x + exchange.shape.y);
        exchange
            .send_from_mean(to, |column, mean| if column >= z { mean - bias } else { mean + bias });
        Ok(())
    }
}
