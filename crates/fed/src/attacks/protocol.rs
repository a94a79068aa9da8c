//! `protocol`: what the solver prescribes, on the attacker's own problem.

use super::parameters::parameters;
use super::strategy::{Source, Strategy};

parameters!(Protocol = "protocol");

impl Strategy for Protocol {
    fn source(self) -> Source {
        Source::OwnProblem
    }
}
