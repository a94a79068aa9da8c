//! `negate`: the negative of what the solver prescribes.

use byzopt::Real;

use super::parameters::parameters;
use super::strategy::{Attackers, Exchange, Source, Strategy};
use crate::error::Error;

parameters!(Negate = "negate");

impl Strategy for Negate {
    fn source(self) -> Source {
        Source::OwnProblem
    }

    fn send<T: Real>(self, _: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        to.iter_mut()
            .flat_map(|(_, message)| message.iter_mut())
            .for_each(|value| *value = -*value);
        Ok(())
    }
}
