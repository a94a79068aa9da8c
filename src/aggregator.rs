//! Running a rule: the checks on its input, bad rows, and the report.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::context::Context;
use crate::custom::{BoxedRule, Rule};
use crate::engine::{Input, Plan, Provider, Scratch, Sink, Source};
use crate::error::{Error, require_output_length};
use crate::floats::{Real, all_finite};
use crate::guarantee::Guarantee;
use crate::passes::Fault;
use crate::reader::{RowReader, on_sound_rows};
use crate::rows::Rows;
use crate::rules::{AnyRule, parse_parts, with_weights};
use crate::spec::RuleSpec;
use crate::stages::Stages;
use crate::weights::Weights;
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
    weights: Option<Weights>,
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
        Self { stages, last, name, state: Vec::new(), weights: None, scratch: Scratch::default() }
    }

    /// Puts pre-aggregators, such as `nnm`, in front of this rule. The guarantees compose.
    ///
    /// # Errors
    ///
    /// If `pre_aggregators` names anything else, or one that does not take this rule's weights.
    pub fn behind(self, pre_aggregators: &str) -> Result<Self, Error> {
        let pivot = self.built_in().and_then(|rule| rule.pivot());
        let stages = self.stages.behind(parse_parts(pre_aggregators)?, pivot)?;
        let mut whole = Self { stages, ..self };
        whole.set_weights(whole.weights.clone()).map(|()| whole)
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

    /// The weights of the rows, if they have any.
    pub fn weights(&self) -> Option<&Weights> {
        self.weights.as_ref()
    }

    /// Gives the rows of later calls these weights, or none. Equal weights give the unweighted
    /// result.
    ///
    /// # Errors
    ///
    /// If the rule has no weighted form. `mean`, `cwmed`, `cwtm`, `gm`, `rfa` and `nnm+` have one.
    pub fn set_weights(&mut self, weights: Option<Weights>) -> Result<(), Error> {
        if weights.is_some() {
            self.weighted_guarantee(0.0, None)?;
        }
        self.weights = weights;
        Ok(())
    }

    /// What is proved for `n` rows of which `f` may be Byzantine.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, or the rule cannot take this number of rows. With weights, also if there are not
    /// `n` of them, or the `f` heaviest hold half of their sum.
    pub fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        self.guarantee_with(self.weights_without(&[], n, f)?.as_ref(), n, f, None)
    }

    /// The guarantee for rows with these `weights`, or what is left of it if the last rule
    /// `achieved` less than its own.
    fn guarantee_with(
        &self,
        weights: Option<&Weights>,
        n: usize,
        f: usize,
        achieved: Option<Guarantee>,
    ) -> Result<Guarantee, Error> {
        if let Some(weights) = weights {
            return self.weighted_guarantee(weights.hostile_share(f), achieved);
        }
        let is_beyond_repair = self.built_in().is_some_and(|rule| rule.is_beyond_repair());
        self.stages.guarantee(n, f, is_beyond_repair, |left| match (achieved, &self.last) {
            (Some(achieved), _) => Ok(achieved),
            (_, Last::BuiltIn(rule)) => rule.guarantee(left, f),
            (_, Last::Custom(rule)) => Ok(rule.guarantee(left, f)),
        })
    }

    fn weighted_guarantee(
        &self,
        omega: f64,
        achieved: Option<Guarantee>,
    ) -> Result<Guarantee, Error> {
        let guarantee = self.built_in().and_then(|rule| {
            let last = achieved.or(rule.weighted_guarantee(omega))?;
            self.stages.weighted_guarantee(omega, rule.is_beyond_repair(), last)
        });
        guarantee.ok_or_else(|| {
            let (rule, others) = (self.stages.text() + &self.name, with_weights().join(", "));
            Error::Invalid(format!("`{rule}` takes no weights; these do: {others}"))
        })
    }

    /// Checks the weights against the `n` and `f` of a call, and gives those of the rows that are not
    /// `dropped`, if they differ.
    fn weights_without(
        &self,
        dropped: &[usize],
        n: usize,
        f: usize,
    ) -> Result<Option<Weights>, Error> {
        let Some(weights) = &self.weights else { return Ok(None) };
        weights.require_honest_majority(n, f)?;
        weights.of_rows((0..n).filter(|row| dropped.binary_search(row).is_err()))
    }

    /// Writes the aggregate of `rows` to `out`. The result is finite.
    ///
    /// Rows that hold a NaN or an infinity are dropped, and f is lowered by their number.
    ///
    /// # Errors
    ///
    /// As for [`guarantee`](Self::guarantee), and if more than f rows are dropped, `out` does not
    /// have length d, or memory runs out. The values in `out` are then unspecified.
    pub fn aggregate(
        &mut self,
        rows: &Rows<T>,
        context: &Context,
        out: &mut [T],
    ) -> Result<Report, Error> {
        require_output_length(out.len(), rows.d())?;
        // Built-in rules notice a bad value during their first pass, so clean input is not scanned.
        if self.built_in().is_some() {
            let run = || self.store(rows.into(), &[], context, out);
            match parallel::on_pool(rows.n() * rows.d(), run) {
                Ok(report) => return Ok(report),
                Err(Fault::Refused(error)) => return Err(error),
                Err(Fault::NonFinite) => {}
            }
        }
        let (rows, dropped) = rows.drop_faulty(context.f())?;
        self.store((&rows).into(), &dropped, context, out).map_err(Fault::on_finite_rows)
    }

    /// As [`aggregate`](Self::aggregate), for rows that are read a window at a time. Only a rule of
    /// your own is given a copy of them all.
    ///
    /// # Errors
    ///
    /// Also those of the reader.
    pub fn aggregate_from(
        &mut self,
        rows: &dyn RowReader<T>,
        context: &Context,
        out: &mut [T],
    ) -> Result<Report, Error> {
        require_output_length(out.len(), rows.shape().1)?;
        on_sound_rows(
            rows,
            rows.shape().0,
            context.f(),
            self.built_in().is_some(),
            |rows, dropped| self.store(Input::Read(rows), dropped, context, out),
        )
    }

    /// As [`aggregate_from`](Self::aggregate_from), for a result that is never held whole. It goes
    /// to `sink` in pieces, and the plan can work it out again. The state stays as it is.
    ///
    /// If a faulty row turns up late, `sink` gets the same columns again. `begin` is called before
    /// each attempt, with the rows that it drops.
    ///
    /// # Errors
    ///
    /// Also those of `sink`, and if the rule is not built in.
    #[doc(hidden)]
    pub fn stream(
        &self,
        reader: &dyn RowReader<T>,
        context: &Context,
        begin: &(dyn Fn(&[usize]) + Sync),
        sink: &Sink<T>,
    ) -> Result<(Report, Plan<T>), Error> {
        let Last::BuiltIn(rule) = &self.last else {
            return Err(Error::Invalid("only a built-in rule can stream its result".into()));
        };
        on_sound_rows(reader, reader.shape().0, context.f(), true, |rows, dropped| {
            begin(dropped);
            let source = Source::new(Input::Read(rows), &self.scratch);
            let previous = if self.state.len() == reader.shape().1 { &self.state[..] } else { &[] };
            let mut provider = Provider::replaying(source, previous);
            let mut report = self.run_stages(&mut provider, dropped, context)?;
            self.run_rule(&**rule, &mut provider, &mut report, context)?;
            let plan = Plan::new(provider, rows.rows);
            plan.send(reader, sink).map(|()| (report, plan))
        })
    }

    /// Whether the rule keeps a [`state`](Self::state).
    #[doc(hidden)]
    pub fn remembers(&self) -> bool {
        self.built_in().is_some_and(|rule| rule.remembers())
    }

    /// Writes the aggregate of `rows`, which are those that were not `dropped`, to `out`.
    fn store(
        &mut self,
        rows: Input<T>,
        dropped: &[usize],
        context: &Context,
        out: &mut [T],
    ) -> Result<Report, Fault> {
        if self.remembers() {
            memory::reserve(&mut self.state, out.len())?;
        }
        let previous = if self.state.len() == out.len() { &self.state[..] } else { &[] };
        let mut provider = Provider::storing(Source::new(rows, &self.scratch), previous, out);
        let mut report = self.run_stages(&mut provider, dropped, context)?;
        if let Some(rule) = self.built_in() {
            self.run_rule(rule, &mut provider, &mut report, context)?;
        } else if let (Last::Custom(rule), Some((rows, out))) = (&mut self.last, provider.parts()) {
            rule.run(rows, &context.after_dropping(dropped.len()), out)?;
        }
        if self.remembers() {
            out.clone_into(&mut self.state);
        }
        Ok(report)
    }

    /// Checks the call, gives `provider` its weights, and runs the pre-aggregators.
    fn run_stages(
        &self,
        provider: &mut Provider<T>,
        dropped: &[usize],
        context: &Context,
    ) -> Result<Report, Fault> {
        let (n, d) = (provider.passes().n(), provider.passes().d());
        provider.weights = self.weights_without(dropped, n + dropped.len(), context.f())?;
        let context = context.after_dropping(dropped.len());
        let guarantee = self.guarantee_with(provider.weights.as_ref(), n, context.f(), None)?;
        self.stages.run(provider.passes(), &context)?;
        let restarted = !self.state.is_empty() && self.state.len() != d;
        let dropped = memory::collect(dropped.iter().copied())?;
        Ok(Report { n, f: context.f(), dropped, guarantee, restarted })
    }

    fn run_rule(
        &self,
        rule: &dyn AnyRule,
        provider: &mut Provider<T>,
        report: &mut Report,
        context: &Context,
    ) -> Result<(), Fault> {
        let achieved =
            rule.run(provider.passes(), &context.after_dropping(report.dropped.len()))?;
        if achieved.is_some() {
            report.guarantee =
                self.guarantee_with(provider.weights.as_ref(), report.n, report.f, achieved)?;
        }
        Ok(())
    }

    fn built_in(&self) -> Option<&dyn AnyRule> {
        match &self.last {
            Last::BuiltIn(rule) => Some(&**rule),
            Last::Custom(_) => None,
        }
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
