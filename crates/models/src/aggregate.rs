//! Running each rule on its entries, and what is guaranteed of the whole.

use std::fmt::Display;

use byzopt::{Aggregator, Context, Guarantee, Rows, RuleSpec};

use crate::error::{Error, Faults, Result, room_for};
use crate::policy::Policy;
use crate::repair::RepairCheck;
use crate::table::{Floats, Table};
use crate::values::Working;

/// What one aggregation of models did.
#[derive(Clone, Debug)]
pub struct Report {
    /// The number of clients left after dropping.
    pub n: usize,
    /// How many of those may be Byzantine.
    pub f: usize,
    /// The clients that were dropped.
    pub faults: Faults,
    /// The guarantee of all floats together.
    pub guarantee: Guarantee,
    /// Each rule that ran, by its index in the policy, with its own guarantee.
    pub parts: Vec<(usize, Guarantee)>,
    /// The entries that were aggregated again with `cwtm`.
    pub repaired: Vec<String>,
    /// The entries of integers on which the clients differ. No κ covers them.
    pub uncovered: Vec<String>,
    /// Why the result may not be the one that the user wants.
    pub warnings: Vec<String>,
}

impl Report {
    /// The report of one rule on rows that have no entries.
    pub fn of_rows(rule: impl Display, report: &byzopt::Report) -> Self {
        let faults = report.dropped.iter().map(|&row| (row, "holds a NaN or an infinity".into()));
        Self {
            n: report.n,
            f: report.f,
            faults: faults.collect(),
            guarantee: report.guarantee,
            parts: vec![(0, report.guarantee)],
            repaired: Vec::new(),
            uncovered: Vec::new(),
            warnings: Vec::from_iter(report.restarted.then(|| restart_warning(rule))),
        }
    }
}

fn restart_warning(rule: impl Display) -> String {
    format!(
        "`{rule}` starts again from zero, because these updates have another size than its \
         centre; give each model an aggregator of its own"
    )
}

impl<T: Working> Table<'_, T> {
    /// Writes the aggregate of the floats to `out`, and takes the medians of the integers.
    /// `aggregators` has one for each rule of `policy`, and `context` the f of the vote.
    ///
    /// # Errors
    ///
    /// If more than f clients are faulty, a rule refuses its rows, or memory runs out.
    pub fn aggregate(
        &mut self,
        policy: &Policy,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        out: &mut [T],
    ) -> Result<Report> {
        // A rule that fails keeps its state, but those before it have to get theirs back.
        let mut states = Vec::new();
        for aggregator in aggregators.iter().filter(|_| self.parts().count() > 1) {
            let mut state = room_for(aggregator.state().len())?;
            state.extend(aggregator.state());
            states.push(state);
        }
        let reports = self.run_on_sound_rows(aggregators, context, out).or_else(|cause| {
            for (aggregator, state) in aggregators.iter_mut().zip(&states) {
                aggregator.set_state(state)?;
            }
            Err(cause)
        })?;
        self.add_base(out);
        self.take_medians()?;
        let repaired = self.repair(policy, out)?;

        let (n, f) = (self.n - self.faults.len(), self.f - self.faults.len());
        let parts: Vec<_> =
            reports.iter().map(|(rule, report)| (*rule, report.guarantee)).collect();
        let weakest = parts.iter().map(|part| part.1).reduce(|a, b| combine(a, b, f64::max));
        let mut guarantee = weakest.unwrap_or(Guarantee::Unknown);
        if !repaired.is_empty() {
            guarantee = combine(guarantee, cwtm()?.guarantee(n, f)?, |a, b| a + b);
        }
        let restarted = reports.iter().filter(|(_, report)| report.restarted);
        let mut warnings: Vec<String> =
            restarted.map(|(rule, _)| restart_warning(&policy.rules()[*rule])).collect();
        let names: Vec<&str> =
            self.floats.iter().map(|floats| floats.entry.name.as_str()).collect();
        for glob in policy.unused(&names) {
            warnings.push(format!("`{glob}` matches no entry of floats, so its rule does nothing"));
        }

        let disputed = self.integers.iter().filter(|integers| integers.median.is_disputed);
        let uncovered = disputed.clone().map(|integers| integers.entry.name.clone()).collect();
        // Counters are too few to matter, but the codes of a quantised model are nearly all of it.
        let bypass = disputed.map(|integers| integers.entry.width).filter(|&width| width > 1).sum();
        if (1..bypass).contains(&self.width()) {
            warnings.push(format!(
                "most values bypass the rule: {bypass} integers on which the clients differ take \
                 their median, and a kappa covers only the {} floats; dequantise the updates first",
                self.width()
            ));
        }
        let faults = self.faults.clone();
        Ok(Report { n, f, faults, guarantee, parts, repaired, uncovered, warnings })
    }

    /// The entries of each rule that has any values.
    fn parts(&self) -> impl Iterator<Item = &[Floats<'_, T>]> {
        let parts = self.floats.chunk_by(|a, b| a.entry.rule == b.entry.rule);
        parts.filter(|part| part.iter().any(|floats| floats.entry.width > 0))
    }

    fn run_on_sound_rows(
        &mut self,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        out: &mut [T],
    ) -> Result<Vec<(usize, byzopt::Report)>> {
        // One rule finds the faulty rows itself, and so spares clean input a pass. Several rules
        // have to drop the same clients.
        if self.parts().count() == 1 {
            match self.run(aggregators, context, out) {
                Ok(reports) => {
                    self.explain(reports[0].1.dropped.iter().copied());
                    return Ok(reports);
                }
                Err(Error::Rule(byzopt::Error::TooManyFaulty { .. })) => {}
                Err(other) => return Err(other),
            }
        }
        self.screen()?;
        self.run(aggregators, context, out)
    }

    fn run(
        &self,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
        out: &mut [T],
    ) -> Result<Vec<(usize, byzopt::Report)>> {
        let run_part = |part: &[Floats<T>]| {
            let (rows, rule) = (self.rows(part)?, part[0].entry.rule.unwrap_or(0));
            let out = &mut out[part[0].columns.start..][..rows.d()];
            Ok((rule, aggregators[rule].aggregate(&rows, context, out)?))
        };
        self.parts().map(run_part).collect()
    }

    /// Also clears the columns of the entries that are passed through, where a rule's state may
    /// have left something.
    fn add_base(&self, out: &mut [T]) {
        for floats in &self.floats {
            let out = &mut out[floats.columns.clone()];
            if floats.passed.is_some() {
                out.fill(T::zero());
            } else if let Some(base) = &floats.base {
                for (value, &base) in out.iter_mut().zip(base.iter()) {
                    *value = (*value + base).max(T::min_value()).min(T::max_value());
                }
            }
        }
    }

    /// Aggregates again each entry that needs it, and names them.
    fn repair(&self, policy: &Policy, out: &mut [T]) -> Result<Vec<String>> {
        let floats = self.floats.iter().map(|floats| floats.entry);
        let entries = floats.chain(self.integers.iter().map(|integers| integers.entry));
        let names: Vec<&str> = entries.map(|entry| entry.name.as_str()).collect();
        let (check, f) = (RepairCheck::new(&names, self.has_several), self.f - self.faults.len());
        let mut repaired = Vec::new();
        for part in self.parts() {
            // The mean is the undefended baseline, and has to stay that.
            if policy.rules()[part[0].entry.rule.unwrap_or(0)].to_string() == "mean" {
                continue;
            }
            for floats in part.iter().filter(|floats| floats.passed.is_none()) {
                let cells: Vec<&[T]> =
                    self.kept().filter_map(|client| floats.cells[client].ok()).collect();
                let out = &mut out[floats.columns.clone()];
                if check.needs_repair(floats.entry, out, &cells, f) {
                    let rows = Rows::from_slices(cells)?;
                    Aggregator::new(&cwtm()?).aggregate(&rows, &Context::new(f), out)?;
                    repaired.push(floats.entry.name.clone());
                }
            }
        }
        Ok(repaired)
    }
}

fn cwtm() -> Result<RuleSpec> {
    Ok("cwtm".parse()?)
}

/// The guarantee of two results together, whose κ are combined by `join`.
///
/// Squared errors and variances both add over coordinates. So results on separate columns have the
/// greater of their κ, and redoing some columns of a result adds the second rule's κ to the first's.
/// An entry that is passed through is what `cwtm` would give, and no rule has a smaller κ.
fn combine(a: Guarantee, b: Guarantee, join: impl Fn(f64, f64) -> f64) -> Guarantee {
    use Guarantee::{AtMost, Conditional, InExpectation, NotRobust, Unknown};
    let (mut weaker, other) = match (a, b) {
        (NotRobust, _) | (_, NotRobust) => return NotRobust,
        (_, AtMost { .. })
        | (InExpectation { .. }, InExpectation { .. })
        | (Conditional { .. }, Conditional { .. }) => (a, b),
        (AtMost { .. }, _) => (b, a),
        _ => return Unknown,
    };
    if let AtMost { kappa, .. } | InExpectation { kappa, .. } | Conditional { kappa, .. } =
        &mut weaker
        && let Some(other) = other.stated_kappa()
    {
        *kappa = join(*kappa, other);
    }
    weaker
}
