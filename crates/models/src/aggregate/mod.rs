//! Running each rule on its entries, and making a result of what the rules give.

mod certify;
mod device;
mod explain;
mod factorise;
mod finish;
mod median;
mod repair;
mod report;
mod solution;

use std::slice;

use byzopt::stream::Plan;
use byzopt::{Aggregator, Context, Rows};

pub use self::explain::Explanation;
use self::finish::Finisher;
pub use self::repair::variance_test;
pub use self::report::Report;
pub use self::solution::Solution;
use crate::error::{Error, Result, room_for, zeros};
use crate::store::Store;
use crate::table::{Floats, Table, TableRows};
use crate::view::Working;

/// What the rules have made, before any repair.
struct Run<T> {
    /// Of each part, with the index of its rule.
    reports: Vec<(usize, byzopt::Report)>,
    /// Of each part, unless the result is a row.
    plans: Vec<Plan<T>>,
    /// The entries that may need repair, by their places in the table.
    suspects: Vec<usize>,
}

impl Table<'_> {
    /// Runs the rules on the floats, and takes the medians of the integers. `aggregators` has one for
    /// each rule of the policy, and `context` the f of the options. `T` must be the table's type.
    ///
    /// The result goes to `store`. With a `row`, the floats are also written there, and those that
    /// need no rounding only there.
    ///
    /// # Errors
    ///
    /// If more than f clients are faulty, a rule refuses its rows, a file fails, or memory runs out.
    /// The aggregators then have their old states.
    pub fn aggregate<'r, T: Working>(
        &mut self,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        row: Option<&'r mut [T]>,
        store: Option<&dyn Store>,
    ) -> Result<(Report, Solution<'r, T>)> {
        // A rule that fails keeps its state, but those before it have to get theirs back.
        let mut states = Vec::new();
        for aggregator in aggregators.iter().filter(|_| self.parts().count() > 1) {
            let mut state = room_for(aggregator.state().len())?;
            state.extend(aggregator.state());
            states.push(state);
        }
        for aggregator in aggregators.iter_mut() {
            aggregator.set_weights(self.options.weights.clone())?;
        }
        let result = self.solve(aggregators, context, row, store);
        for (index, aggregator) in aggregators.iter_mut().enumerate() {
            aggregator.set_weights(None)?;
            if let Some(state) = states.get(index).filter(|_| result.is_err()) {
                aggregator.set_state(state)?;
            }
        }
        result
    }

    fn solve<'r, T: Working>(
        &mut self,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        mut row: Option<&'r mut [T]>,
        store: Option<&dyn Store>,
    ) -> Result<(Report, Solution<'r, T>)> {
        // A rule with a centre from an earlier call measures from that.
        let from_zero = self.parts().map(|part| part[0].rule).find(|&rule| {
            self.options.policy.rules()[rule].depends_on_origin()
                && aggregators[rule].state().is_empty()
        });
        let run = self.run_on_sound_rows(aggregators, context, row.as_deref_mut(), store)?;
        let mut report = Report::of_parts(self, &run.reports);
        report.add_advice(self, from_zero);
        let mut solution = Solution::new(row, run.plans);
        self.repair(&run.suspects, &mut solution, store, &mut report)?;
        if let Some(store) = store {
            self.store_passed(store)?;
        }
        report.add_disputed(&self.store_medians(store)?, self.width());
        if let Some(store) = store.filter(|_| self.options.lora) {
            report.add_lost_energy(self.store_factors(&solution, store)?);
        }
        if self.options.explain {
            report.explanation = Some(self.explain(&solution)?);
        }
        for (part, plan) in self.parts().zip(&solution.plans) {
            let (aggregator, rows) =
                (&mut aggregators[part[0].rule], TableRows::for_rule(self, part));
            if self.options.keeps_state && aggregator.remembers() {
                let mut state = zeros(rows.width())?;
                plan.read(&rows, 0, &mut state)?;
                aggregator.set_state(&state)?;
            }
        }
        Ok((report, solution))
    }

    fn run_on_sound_rows<T: Working>(
        &mut self,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        mut row: Option<&mut [T]>,
        store: Option<&dyn Store>,
    ) -> Result<Run<T>> {
        // One rule finds the faulty rows itself, and so spares clean input a pass. Several rules
        // have to drop the same clients.
        if self.parts().count() == 1 {
            match self.run(aggregators, context, row.as_deref_mut(), store) {
                Ok(run) => return self.name_faults::<T>(&run.reports[0].1.dropped).map(|()| run),
                Err(Error::Rule(byzopt::Error::TooManyFaulty { .. })) => {}
                Err(other) => return Err(other),
            }
        }
        self.screen::<T>()?;
        self.run(aggregators, context, row, store)
    }

    fn run<T: Working>(
        &self,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        mut row: Option<&mut [T]>,
        store: Option<&dyn Store>,
    ) -> Result<Run<T>> {
        if let Some(accelerator) = self.accelerator {
            return self.run_on_device(accelerator, aggregators, context);
        }
        let finisher = Finisher::of_rules(self, store, row.is_some());
        let (mut reports, mut plans) = (Vec::new(), Vec::new());
        for part in self.parts() {
            let (rule, rows) = (part[0].rule, TableRows::for_rule(self, part).counted());
            let (report, plan) =
                run_part(aggregators[rule], context, (part, rows), row.as_deref_mut(), &finisher)?;
            reports.push((rule, report));
            plans.extend(plan);
        }
        Ok(Run { reports, plans, suspects: finisher.suspects() })
    }

    /// Aggregates again each of the `suspects` that needs it.
    fn repair<T: Working>(
        &self,
        suspects: &[usize],
        solution: &mut Solution<T>,
        store: Option<&dyn Store>,
        report: &mut Report,
    ) -> Result<()> {
        let (mut repaired, mut guarantee) = (Vec::new(), None);
        for &place in suspects {
            let floats = &self.floats[place];
            if self.accelerator.is_none() && repair::is_signed::<T>(floats, self.kept(), report.f)?
            {
                continue;
            }
            let mut cwtm: Aggregator<T> = "cwtm".parse()?;
            cwtm.set_weights(self.options.weights.clone())?;
            let finisher = Finisher::of_final_values(self, store, solution.row.is_some());
            let (entry, context) = (slice::from_ref(floats), Context::new(self.options.f));
            let (rows, row) = (TableRows::as_sent(self, entry), solution.row.as_deref_mut());
            let (own, plan) = match self.accelerator {
                Some(device) => {
                    (self.run_part_on(device, &mut cwtm, &context, (entry, false))?, None)
                }
                None => run_part(&mut cwtm, &context, (entry, rows), row, &finisher)?,
            };
            solution.repairs.extend(plan.map(|plan| (floats.entry.index, plan)));
            repaired.push(floats.entry.name.clone());
            guarantee = Some(own.guarantee);
        }
        if let Some(guarantee) = guarantee {
            report.add_repairs(repaired, guarantee);
        }
        Ok(())
    }

    /// Gives all columns to `job`, for an attack to be computed from. Any row of their length can
    /// then be [made into an update](Self::store_row).
    ///
    /// # Errors
    ///
    /// If a client's values do not fit their dtype, or memory runs out.
    pub fn with_rows<T: Working, R>(&mut self, job: impl FnOnce(&Rows<T>) -> R) -> Result<R> {
        self.screen_misfits::<T>()?;
        let rows = TableRows::as_sent(self, &self.floats);
        if let Some(rows) = rows.borrowed()? {
            return Ok(job(&rows));
        }
        let mut values = zeros(self.n * self.width())?;
        for (client, row) in values.chunks_mut(self.width().max(1)).enumerate() {
            rows.fill(client, 0, row)?;
        }
        Ok(job(&Rows::from_flat(&values, self.n)?))
    }

    /// Completes the update whose floats are `row`, as [`aggregate`](Self::aggregate) would.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn store_row<T: Working>(&self, row: &mut [T], store: &dyn Store) -> Result<()> {
        Finisher::of_final_values(self, Some(store), true).finish(&self.floats, 0, row)?;
        self.store_passed(store)?;
        self.store_medians(Some(store)).map(drop)
    }
}

/// Runs one rule on the `rows` of some `entries`: into their part of `row`, or else as a stream.
fn run_part<T: Working>(
    aggregator: &mut Aggregator<T>,
    context: &Context,
    (entries, rows): (&[Floats], TableRows),
    row: Option<&mut [T]>,
    finisher: &Finisher,
) -> Result<(byzopt::Report, Option<Plan<T>>)> {
    let Some(row) = row else {
        let begin = |dropped: &[usize]| finisher.begin(entries, dropped);
        let sink = |first: usize, values: &mut [T]| Ok(finisher.finish(entries, first, values)?);
        let (report, plan) = aggregator.stream(&rows, context, &begin, &sink)?;
        return Ok((report, Some(plan)));
    };
    let out = &mut row[entries[0].columns.start..][..rows.width()];
    let report = match rows.borrowed()? {
        Some(rows) => aggregator.aggregate(&rows, context, out)?,
        None => aggregator.aggregate_from(&rows, context, out)?,
    };
    finisher.begin(entries, &report.dropped);
    finisher.finish(entries, 0, out).map(|()| (report, None))
}
