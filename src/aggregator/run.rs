//! Running a rule: the checks on its input, bad rows, and the report.

use super::{Aggregator, Last};
use crate::context::Context;
use crate::device::{self, Device, Uncovered};
use crate::engine::{Input, Plan, Provider, Sink, Source};
use crate::error::{Error, require_output_length};
use crate::floats::Real;
use crate::guarantee::Guarantee;
use crate::passes::{Fault, Passes};
use crate::reader::{RowReader, on_sound_rows};
use crate::rows::Rows;
use crate::rules::AnyRule;
use crate::{memory, parallel};

/// Aggregates `rows` with the rule named `rule`, tolerating `f` Byzantine rows.
///
/// Use an [`Aggregator`] to learn which rows were dropped, or to reuse memory between calls.
///
/// # Errors
///
/// If `rule` is not a [`RuleSpec`](crate::RuleSpec), and as for [`Aggregator::aggregate`].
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

impl<T: Real> Aggregator<T> {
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
            provider.weights = self.weights_without(dropped, reader.shape().0, context.f())?;
            let mut report = self.run_stages(provider.passes(), dropped, context)?;
            self.run_rule(&**rule, provider.passes(), &mut report, context)?;
            let plan = Plan::new(provider, rows.rows);
            plan.send(reader, sink).map(|()| (report, plan))
        })
    }

    /// As [`aggregate`](Self::aggregate), for the rows of a device, whose point becomes the result.
    /// The `faulty` rows, in ascending order, are dropped unread. The state is updated only if the
    /// caller `keeps_state`, since that copies the result to the host.
    ///
    /// # Errors
    ///
    /// Also those of the device, and [`Uncovered`].
    #[doc(hidden)]
    pub fn aggregate_on(
        &mut self,
        device: &mut dyn Device,
        faulty: &[usize],
        context: &Context,
        keeps_state: bool,
    ) -> Result<Report, Error> {
        let is_covered = self.weights.is_none() && size_of::<T>() == size_of::<f32>();
        let rule = self.built_in().filter(|_| is_covered).ok_or_else(Uncovered::error)?;
        let d = device.shape().1;
        let previous =
            if self.state.len() == d { bytemuck::cast_slice(&self.state) } else { &[][..] };
        let report =
            device::on_sound_rows(device, faulty, context.f(), previous, |passes, dropped| {
                let mut report = self.run_stages(passes, dropped, context)?;
                self.run_rule(rule, passes, &mut report, context).map(|()| report)
            })?;
        if keeps_state && self.remembers() {
            let mut state = memory::filled(T::zero(), d)?;
            device.get_point(bytemuck::cast_slice_mut(&mut state))?;
            self.state = state;
        }
        Ok(report)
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
        provider.weights = self.weights_without(dropped, rows.n() + dropped.len(), context.f())?;
        let mut report = self.run_stages(provider.passes(), dropped, context)?;
        if let Some(rule) = self.built_in() {
            self.run_rule(rule, provider.passes(), &mut report, context)?;
        } else if let (Last::Custom(rule), Some((rows, out))) = (&mut self.last, provider.parts()) {
            rule.run(rows, &context.after_dropping(dropped.len()), out)?;
        }
        if self.remembers() {
            out.clone_into(&mut self.state);
        }
        Ok(report)
    }

    /// Checks the call, and runs the pre-aggregators.
    fn run_stages(
        &self,
        passes: &mut dyn Passes,
        dropped: &[usize],
        context: &Context,
    ) -> Result<Report, Fault> {
        let (n, d, context) = (passes.n(), passes.d(), context.after_dropping(dropped.len()));
        let guarantee = self.guarantee_with(passes.weights().as_ref(), n, context.f(), None)?;
        self.stages.run(passes, &context)?;
        let restarted = !self.state.is_empty() && self.state.len() != d;
        let dropped = memory::collect(dropped.iter().copied())?;
        Ok(Report { n, f: context.f(), dropped, guarantee, restarted })
    }

    fn run_rule(
        &self,
        rule: &dyn AnyRule,
        passes: &mut dyn Passes,
        report: &mut Report,
        context: &Context,
    ) -> Result<(), Fault> {
        let achieved = rule.run(passes, &context.after_dropping(report.dropped.len()))?;
        if achieved.is_some() {
            report.guarantee =
                self.guarantee_with(passes.weights().as_ref(), report.n, report.f, achieved)?;
        }
        Ok(())
    }
}
