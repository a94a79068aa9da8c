//! `label-flip`: what the solver prescribes, with each label c read as classes − 1 − c.

use super::parameters::parameters;
use super::strategy::{Source, Strategy};

parameters!(LabelFlip = "label-flip");

impl Strategy for LabelFlip {
    fn source(self) -> Source {
        Source::FlippedLabels
    }
}
