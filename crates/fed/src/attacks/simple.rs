//! The attacks that need nothing of the honest messages but μ, or not even that.

use byzopt::Real;

use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::{finite, parameters, size};
use crate::error::Error;

parameters!(BitFlip = "bit-flip");

/// −μ.
impl Strategy for BitFlip {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_from_mean(to, |_, mean| -mean);
        Ok(())
    }
}

parameters!(Far = "far", bias: f64 = 1e6 => finite);

/// μ + bias for x and y, and μ − bias for z. z enters the hypergradient with the other sign, so the
/// three biases add up.
impl Strategy for Far {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        let (Self { bias }, z) = (self, exchange.shape.x + exchange.shape.y);
        exchange.send_from_mean(to, |at, mean| if at >= z { mean - bias } else { mean + bias });
        Ok(())
    }
}

parameters!(Noise = "noise", std: f64 = 1.0 => size);

/// μ + N(0, std²), drawn for each attacker.
impl Strategy for Noise {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_from_mean(to, |_, mean| mean);
        exchange.add_noise(to, self.std);
        Ok(())
    }
}

parameters!(Gaussian = "gaussian", mean: f64 = 0.0 => finite, std: f64 = 1.0 => size);

/// N(mean, std²), drawn for each attacker.
impl Strategy for Gaussian {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_same(to, |out| out.fill(T::narrow(self.mean)));
        exchange.add_noise(to, self.std);
        Ok(())
    }
}

parameters!(NonFinite = "non-finite", value: &'static str = "mixed" => |call, key, default| {
    call.choice(key, &[default, "nan", "inf", "-inf"])
});

/// A NaN or an infinity throughout. With `mixed` the attackers take them in turn.
impl Strategy for NonFinite {
    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        for (turn, (_, message)) in to.iter_mut().enumerate() {
            let value = match (self.value, turn % 3) {
                ("nan", _) | ("mixed", 0) => T::nan(),
                ("inf", _) | ("mixed", 1) => T::infinity(),
                _ => T::neg_infinity(),
            };
            message.clear();
            message.resize(exchange.shape.total(), value);
        }
        Ok(())
    }
}
