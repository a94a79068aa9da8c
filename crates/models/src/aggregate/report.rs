//! What an aggregation of models tells its caller.

use std::fmt::Display;

use byzopt::Guarantee;
use byzopt_formats::wording::quoted_list;

use super::explain::Explanation;
use crate::error::Faults;
use crate::lora;
use crate::options::Role;
use crate::table::Table;
use crate::values::Entry;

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
    /// Warnings that name an option which the call probably lacks.
    pub advice: Vec<String>,
    /// What was done.
    pub notes: Vec<String>,
    /// Who stands out, if the call asked for it.
    pub explanation: Option<Explanation>,
    /// The share of the squared norm of LoRA's products that was lost when they became factors again.
    pub lost_energy: Option<f64>,
}

impl Report {
    /// The report of one rule on rows that have no entries.
    pub fn of_rows(rule: impl Display, report: &byzopt::Report) -> Self {
        let faults = report.dropped.iter().map(|&row| (row, "holds a NaN or an infinity".into()));
        let warnings = Vec::from_iter(report.restarted.then(|| restart_warning(rule)));
        let parts = vec![(0, report.guarantee)];
        Self { warnings, ..Self::new(report.n, report.f, faults.collect(), parts) }
    }

    /// The report of each rule's run on its entries, by the rule's index in the policy.
    pub(super) fn of_parts(table: &Table, reports: &[(usize, byzopt::Report)]) -> Self {
        let (policy, dropped) = (&table.options.policy, table.faults.len());
        let parts = reports.iter().map(|(rule, report)| (*rule, report.guarantee)).collect();
        let mut report =
            Self::new(table.n - dropped, table.options.f - dropped, table.faults.clone(), parts);
        let restarted = reports.iter().filter(|(_, report)| report.restarted);
        report.warnings.extend(restarted.map(|(rule, _)| restart_warning(&policy.rules()[*rule])));
        let names = Vec::from_iter(table.floats.iter().map(|floats| floats.entry.name.as_str()));
        report.warnings.extend(
            policy.unused(&names).map(|glob| {
                format!("`{glob}` matches no entry of floats, so its rule does nothing")
            }),
        );
        if !table.absent.is_empty() && !table.options.partial {
            let absent = quoted_list("name", table.absent);
            report
                .warnings
                .push(format!("most clients lack the {absent}, where the base's values stay"));
        }
        report
    }

    /// `from_zero` is the index of a rule that has measured lengths from zero, if one has.
    pub(super) fn add_advice(&mut self, table: &Table, from_zero: Option<usize>) {
        let names = || table.floats.iter().map(|floats| floats.entry.name.as_str());
        // An update that is one array has no name, and is often a gradient.
        let is_model = names().any(|name| !name.is_empty());
        let lacks_base = is_model && table.options.role == Role::Like;
        if let Some(rule) = from_zero.filter(|_| lacks_base) {
            let rule = &table.options.policy.rules()[rule];
            self.advice.push(format!(
                "`{rule}` measures lengths from zero, so it shrinks whole models; unless these are \
                 differences already, give the model that the clients started from as the base"
            ));
        }
        if !table.options.lora && names().any(lora::is_factor) {
            self.advice.push(
                "these are LoRA adapters, and their factors were aggregated one by one, which \
                 means little unless all began alike; `--lora` or `lora=True` aggregates each \
                 layer's product"
                    .into(),
            );
        }
    }

    fn new(n: usize, f: usize, faults: Faults, parts: Vec<(usize, Guarantee)>) -> Self {
        let weakest = parts.iter().map(|part| part.1).reduce(|a, b| combine(a, b, f64::max));
        let [repaired, uncovered, warnings, advice, notes] = Default::default();
        Self {
            n,
            f,
            faults,
            guarantee: weakest.unwrap_or(Guarantee::Unknown),
            parts,
            repaired,
            uncovered,
            warnings,
            advice,
            notes,
            explanation: None,
            lost_energy: None,
        }
    }

    /// Notes that these entries were aggregated again by a rule with this `guarantee`.
    pub(super) fn add_repairs(&mut self, entries: Vec<String>, guarantee: Guarantee) {
        (self.repaired, self.guarantee) =
            (entries, combine(self.guarantee, guarantee, |a, b| a + b));
    }

    /// Notes the integers on which the clients differ, in a model with so many `floats`.
    pub(super) fn add_disputed(&mut self, disputed: &[&Entry], floats: usize) {
        self.uncovered = disputed.iter().map(|entry| entry.name.clone()).collect();
        // Counters are too few to matter, but the codes of a quantised model are nearly all of it.
        let bypass = disputed.iter().map(|entry| entry.width).filter(|&width| width > 1).sum();
        if (1..bypass).contains(&floats) {
            self.warnings.push(format!(
                "most values bypass the rule: {bypass} integers on which the clients differ take \
                 their median, and a kappa covers only the {floats} floats; dequantise the updates \
                 first"
            ));
        }
    }

    pub(super) fn add_lost_energy(&mut self, lost: f64) {
        self.lost_energy = Some(lost);
        self.notes.push(format!(
            "cutting each layer's product back to the median rank lost {:.2}% of the energy; a \
             kappa is of the products before that cut, and not of the adapter",
            100.0 * lost
        ));
    }
}

fn restart_warning(rule: impl Display) -> String {
    format!(
        "`{rule}` starts again from zero, because these updates have another size than its \
         centre; give each model an aggregator of its own"
    )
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
