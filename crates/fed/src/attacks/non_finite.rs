//! `non-finite`: a NaN or an infinity throughout. With `mixed` the attackers take them in turn.

use byzopt::Real;

use super::parameters::parameters;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::error::Error;

parameters!(NonFinite = "non-finite", value: &'static str = "mixed" => |call, key, default| {
    call.choice(key, &[default, "nan", "inf", "-inf"])
});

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
