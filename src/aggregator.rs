//! Running a rule: the checks on its input, bad rows, and the report.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::context::Context;
use crate::custom::{BoxedRule, Rule};
use crate::engine::{InMemory, Scratch, Source};
use crate::error::{Error, require_output_length};
use crate::floats::{Real, all_finite};
use crate::guarantee::Guarantee;
use crate::passes::Fault;
use crate::rows::Rows;
use crate::rules::{AnyRule, parse_parts};
use crate::spec::RuleSpec;
use crate::stages::Stages;
use crate::{memory, parallel};

/// Aggregates `rows` with the rule named `rule`, tolerating `f` Byzantine rows.
///
/// Use an [`Aggregator`] to learn which rows were dropped, or to reuse memory between calls.
///
/// # Errors
///
/// If `rule` is not a [`RuleSpec`], and as for [`Aggregator::aggregate`].
pub fn aggregate<T: Real>(rows: &Rows<T>, rule: &str, f: usize) -> Result<Vec<T>, Error> {
    let mut out = memory::filled(T::zero(), rows.d())?;
    rule.parse::<Aggregator<T>>()?.aggregate(rows, &Context::new(f), &mut out)?;
    Ok(out)
}

/// What one call of [`Aggregator::aggregate`] did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The number of rows left after dropping.
    pub n: usize,
    /// How many of those may be Byzantine.
    pub f: usize,
    /// The rows that held a NaN or an infinity, by their indices as given.
    pub dropped: Vec<usize>,
    /// The guarantee of this output. It is the rule's for `n` and `f`, unless `gm` reached its
    /// step limit: then it is the weaker one that the call achieved.
    pub guarantee: Guarantee,
    /// Whether the rule discarded its [`state`](Aggregator::state) and went on from the start,
    /// because the rows have another length than the state.
    pub restarted: bool,
}

/// A rule that is ready to run, with the working memory that it keeps between calls.
///
/// ```
/// use byzopt::{Aggregator, Context, Rows};
///
/// let mut krum: Aggregator<f32> = "krum".parse()?;
/// let rows = Rows::from_flat(&[1.0, 2.0, 4.0, 8.0, f32::NAN], 5)?;
/// let mut out = [0.0];
/// let report = krum.aggregate(&rows, &Context::new(1), &mut out)?;
/// assert_eq!(out, [4.0]);
/// assert_eq!((report.dropped, report.n, report.f), (vec![4], 4, 0));
/// # Ok::<(), byzopt::Error>(())
/// ```
#[derive(Clone)]
pub struct Aggregator<T: Real> {
    stages: Stages,
    last: Last<T>,
    /// What `Debug` shows for `last`.
    name: String,
    state: Vec<T>,
    pub(crate) scratch: Scratch,
}

#[derive(Clone)]
enum Last<T: Real> {
    BuiltIn(Arc<dyn AnyRule>),
    Custom(Box<dyn BoxedRule<T>>),
}

impl<T: Real> Aggregator<T> {
    /// A built-in rule.
    pub fn new(spec: &RuleSpec) -> Self {
        let RuleSpec { stages, rule } = spec.clone();
        Self::of(stages, Last::BuiltIn(rule.definition), rule.text)
    }

    /// A rule of your own.
    pub fn custom(rule: impl Rule<T> + Clone + 'static) -> Self {
        Self::of(Stages::default(), Last::Custom(Box::new(rule)), "custom".into())
    }

    fn of(stages: Stages, last: Last<T>, name: String) -> Self {
        Self { stages, last, name, state: Vec::new(), scratch: Scratch::default() }
    }

    /// Puts pre-aggregators, such as `nnm`, in front of this rule. The guarantees compose.
    ///
    /// # Errors
    ///
    /// If `pre_aggregators` names anything else.
    pub fn behind(self, pre_aggregators: &str) -> Result<Self, Error> {
        let pivot = self.built_in().and_then(|rule| rule.pivot());
        Ok(Self { stages: self.stages.behind(parse_parts(pre_aggregators)?, pivot)?, ..self })
    }

    /// What a built-in rule carries from one call to the next: for `cclip`, its last output. It is
    /// empty before the first call, and for every other rule.
    pub fn state(&self) -> &[T] {
        &self.state
    }

    /// Goes on from a saved [`state`](Self::state), or from the start if `state` is empty. So does
    /// a call whose rows have another length than the state, and it reports [`Report::restarted`].
    ///
    /// # Errors
    ///
    /// If `state` is not finite, or has values although the rule keeps none.
    pub fn set_state(&mut self, state: &[T]) -> Result<(), Error> {
        if !state.is_empty() && !self.remembers() {
            return Err(Error::Invalid(format!("{self:?} keeps no state")));
        }
        if !all_finite(state) {
            return Err(Error::Invalid("the state holds a NaN or an infinity".into()));
        }
        memory::reserve(&mut self.state, state.len())?;
        state.clone_into(&mut self.state);
        Ok(())
    }

    /// What is proved for `n` rows of which `f` may be Byzantine.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, or the rule cannot take this number of rows.
    pub fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let is_beyond_repair = self.built_in().is_some_and(|rule| rule.is_beyond_repair());
        self.stages.guarantee(n, f, is_beyond_repair, |left| match &self.last {
            Last::BuiltIn(rule) => rule.guarantee(left, f),
            Last::Custom(rule) => Ok(rule.guarantee(left, f)),
        })
    }

    /// Writes the aggregate of `rows` to `out`. The result is finite.
    ///
    /// Rows that hold a NaN or an infinity are dropped, and f is lowered by their number.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, more than f rows are dropped, the rule cannot take this number of rows, `out` does
    /// not have length d, or memory runs out. The values in `out` are then unspecified.
    pub fn aggregate(
        &mut self,
        rows: &Rows<T>,
        context: &Context,
        out: &mut [T],
    ) -> Result<Report, Error> {
        require_output_length(out.len(), rows.d())?;
        // Built-in rules notice a bad value during their first pass, so clean input is not scanned.
        if matches!(self.last, Last::BuiltIn(_)) {
            match parallel::on_pool(rows.n() * rows.d(), || self.run(rows, context, out)) {
                Ok(report) => return Ok(report),
                Err(Fault::Refused(error)) => return Err(error),
                Err(Fault::NonFinite) => {}
            }
        }
        let (rows, dropped) = rows.drop_faulty(context.f())?;
        let report = self.run(&rows, &context.after_dropping(dropped.len()), out);
        Ok(Report { dropped, ..report.map_err(Fault::on_finite_rows)? })
    }

    fn run(&mut self, rows: &Rows<T>, context: &Context, out: &mut [T]) -> Result<Report, Fault> {
        let (n, f) = (rows.n(), context.f());
        let mut guarantee = self.guarantee(n, f)?;
        let restarted = !self.state.is_empty() && self.state.len() != out.len();
        if self.remembers() {
            memory::reserve(&mut self.state, out.len())?;
        }
        let output = if restarted { &[] } else { self.state.as_slice() };
        let mut provider =
            InMemory { source: Source::new(rows, &self.scratch), output, point: out };
        self.stages.run(provider.passes(), context)?;
        match &mut self.last {
            Last::BuiltIn(rule) => {
                if let Some(achieved) = rule.run(provider.passes(), context)? {
                    guarantee =
                        self.stages.guarantee(n, f, rule.is_beyond_repair(), |_| Ok(achieved))?;
                }
            }
            Last::Custom(rule) => rule.run(&provider.source, context, provider.point)?,
        }
        if self.remembers() {
            out.clone_into(&mut self.state);
        }
        Ok(Report { n, f, dropped: Vec::new(), guarantee, restarted })
    }

    fn built_in(&self) -> Option<&dyn AnyRule> {
        match &self.last {
            Last::BuiltIn(rule) => Some(&**rule),
            Last::Custom(_) => None,
        }
    }

    fn remembers(&self) -> bool {
        self.built_in().is_some_and(|rule| rule.remembers())
    }
}

impl<T: Real> FromStr for Aggregator<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Self::new(&text.parse()?))
    }
}

impl<T: Real> fmt::Debug for Aggregator<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Aggregator({}{})", self.stages.text(), self.name)
    }
}
