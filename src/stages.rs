//! Chains of pre-aggregators.

use crate::context::Context;
use crate::error::{Error, require_majority};
use crate::guarantee::Guarantee;
use crate::passes::{Fault, Passes};
use crate::rules::{Named, NamedRule, NamedStage, Part};

/// The most pre-aggregators in one rule.
const MAX_STAGES: usize = 8;

/// Pre-aggregators, in the order in which they run.
#[derive(Clone, Default)]
pub(crate) struct Stages(pub(crate) Vec<NamedStage>);

impl Stages {
    /// These stages with `parts` in front of them, for a rule that trusts the row `pivot`.
    pub(crate) fn behind(
        self,
        parts: Vec<Named<Part>>,
        pivot: Option<usize>,
    ) -> Result<Self, Error> {
        let misplaced = |NamedRule { text: rule, .. }| {
            Error::Invalid(format!("`{rule}` is a rule; only a pre-aggregator can precede `+`"))
        };
        let front = parts.into_iter().map(|part| part.into_stage().map_err(misplaced));
        let stages = front.chain(self.0.into_iter().map(Ok)).collect::<Result<Vec<_>, _>>()?;
        if stages.len() > MAX_STAGES {
            let count = stages.len();
            return Err(Error::Invalid(format!(
                "{count} pre-aggregators; the limit is {MAX_STAGES}"
            )));
        }
        let shuffling = stages.iter().find(|stage| !stage.definition.keeps_order());
        if let Some((Named { text, .. }, pivot)) = shuffling.zip(pivot) {
            return Err(Error::Invalid(format!(
                "`{text}` shuffles the rows, so the rule behind it cannot trust row {pivot}"
            )));
        }
        Ok(Self(stages))
    }

    /// Has each stage in turn transform the rows of `passes`.
    pub(crate) fn run(&self, passes: &mut dyn Passes, context: &Context) -> Result<(), Fault> {
        self.0.iter().try_for_each(|stage| stage.definition.run(passes, context))
    }

    /// The stages as they are written before a rule.
    pub(crate) fn text(&self) -> String {
        self.0.iter().map(|stage| stage.text.clone() + "+").collect()
    }

    /// The guarantee of these stages on `n` rows, followed by a rule. `last` gives that rule's own
    /// guarantee for the number of rows that reach it.
    pub(crate) fn guarantee(
        &self,
        n: usize,
        f: usize,
        is_beyond_repair: bool,
        last: impl FnOnce(usize) -> Result<Guarantee, Error>,
    ) -> Result<Guarantee, Error> {
        require_majority(n, f)?;
        let left = rows_left(&self.0, n);
        let last = require_majority(left, f).and_then(|()| last(left)).map_err(|cause| {
            if left == n {
                return cause;
            }
            Error::RowCount(format!("`{}` leaves {left} of {n} rows: {cause}", self.text()))
        })?;
        if is_beyond_repair && last == Guarantee::NotRobust
            || self.0.iter().any(|stage| stage.definition.is_beyond_repair())
        {
            return Ok(Guarantee::NotRobust);
        }
        Ok(self.0.iter().enumerate().rfold(last, |inner, (k, stage)| {
            stage.definition.guarantee(inner, rows_left(&self.0[..k], n), f)
        }))
    }

    /// As [`guarantee`](Self::guarantee), if f rows hold at most the share `omega` of the weight.
    /// None if a stage takes no weights.
    pub(crate) fn weighted_guarantee(
        &self,
        omega: f64,
        is_beyond_repair: bool,
        last: Guarantee,
    ) -> Option<Guarantee> {
        let mut stages = self.0.iter().map(|stage| &stage.definition);
        let whole =
            stages.try_rfold(last, |inner, stage| stage.weighted_guarantee(inner, omega))?;
        Some(if is_beyond_repair && last == Guarantee::NotRobust { last } else { whole })
    }
}

fn rows_left(stages: &[NamedStage], n: usize) -> usize {
    stages.iter().fold(n, |n, stage| stage.definition.rows_left(n))
}
