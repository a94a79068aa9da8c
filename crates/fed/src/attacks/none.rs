//! `none`: every client is honest.

use super::parameters::parameters;
use super::strategy::{Source, Strategy};

parameters!(Honest = "none");

impl Strategy for Honest {
    fn source(self) -> Source {
        Source::OwnProblem
    }
}
