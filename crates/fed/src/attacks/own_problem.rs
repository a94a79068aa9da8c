//! The attacks whose clients compute what the solver prescribes, on their own problem. Under `none`
//! they also count as honest.

use byzopt::Real;

use super::strategy::{Attackers, Exchange, Source, Strategy};
use crate::catalogue::parameters;
use crate::error::Error;

parameters!(Honest = "none");

impl Strategy for Honest {
    const SOURCE: Source = Source::OwnProblem;
}

parameters!(Protocol = "protocol");

impl Strategy for Protocol {
    const SOURCE: Source = Source::OwnProblem;
}

parameters!(Negate = "negate");

impl Strategy for Negate {
    const SOURCE: Source = Source::OwnProblem;

    fn send<T: Real>(self, _: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        let values = to.iter_mut().flat_map(|(_, message)| message.iter_mut());
        values.for_each(|value| *value = -*value);
        Ok(())
    }
}

parameters!(LabelFlip = "label-flip");

/// Each label c is read as classes − 1 − c.
impl Strategy for LabelFlip {
    const SOURCE: Source = Source::FlippedLabels;
}
