//! Rules on plain arrays, their guarantees, and the names of rules and attacks.

use byzopt::{Context, Real, RuleSpec, kappa_lower_bound};
use byzopt_fed::Attack;
use byzopt_models::{Faults, Report};
use numpy::Element;
use numpy::prelude::*;
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::errors::OrRaise;
use crate::memory::{Memory, with_aggregators};
use crate::updates::{Updates, empty, work};

/// The dropped clients; the n and f that were left; the kind of guarantee; the κ that this call is
/// sure to meet; the repaired and the uncovered entries; and warnings.
pub(crate) type Reported = (Faults, usize, usize, String, Option<f64>, Names, Names, Vec<String>);

type Names = Vec<String>;

pub(crate) fn reported(report: Report) -> Reported {
    let Report { faults, n, f, guarantee, repaired, uncovered, warnings, .. } = report;
    (faults, n, f, guarantee.to_string(), guarantee.kappa(), repaired, uncovered, warnings)
}

/// The quick way for arrays of one shape and one float type, which leave nothing to vote on. None
/// if the updates are anything else. Without a `memory` the rule starts afresh.
#[pyfunction]
pub(crate) fn aggregate<'py>(
    updates: Object<'py>,
    rule: &str,
    call: Call,
    memory: Option<&Memory>,
) -> PyResult<Option<(Object<'py>, Reported)>> {
    let (py, context) = (updates.py(), call.context()?);
    if let Some(updates) = Updates::<f32>::new(&updates) {
        return run(py, &updates, rule, &context, memory).map(Some);
    }
    Updates::<f64>::new(&updates)
        .map(|updates| run(py, &updates, rule, &context, memory))
        .transpose()
}

fn run<'py, T: Real + Element>(
    py: Python<'py>,
    updates: &Updates<'py, T>,
    rule: &str,
    context: &Context,
    memory: Option<&Memory>,
) -> PyResult<(Object<'py>, Reported)> {
    let (rows, value) = (updates.rows()?, empty::<T>(py, &updates.shape)?);
    let mut out = value.try_readwrite()?;
    let (out, work) = (out.as_slice_mut()?, work(rows.n(), rows.d()));
    let report = with_aggregators(py, work, &[rule], context, memory, |aggregators, context| {
        Ok(aggregators[0].aggregate(&rows, context, out)?)
    })?;
    Ok((value.into_any(), reported(Report::of_rows(rule, &report))))
}

/// The kind of guarantee, its κ, the source of that, and the least κ that any rule can have.
type Stated = (String, Option<f64>, Option<&'static str>, f64);

#[pyfunction]
pub(crate) fn guarantee(rule: &str, n: Object, f: Object) -> PyResult<Stated> {
    let (rule, n, f) = (rule.parse::<RuleSpec>().or_raise()?, count("n", &n)?, count("f", &f)?);
    let (stated, least) = (rule.guarantee(n, f).or_raise()?, kappa_lower_bound(n, f).or_raise()?);
    Ok((stated.to_string(), stated.stated_kappa(), stated.source(), least))
}

/// The rule in its usual spelling.
#[pyfunction]
pub(crate) fn rule_name(rule: &str) -> PyResult<String> {
    Ok(rule.parse::<RuleSpec>().or_raise()?.to_string())
}

/// Every rule with its default parameters, alone and behind "nnm+"; and each other pre-aggregator
/// in front of "cwtm".
#[pyfunction(name = "rules")]
pub(crate) fn rule_names() -> Vec<String> {
    RuleSpec::catalogue().iter().map(RuleSpec::to_string).collect()
}

/// Every attack that any problem admits, with its default parameters.
#[pyfunction(name = "attacks")]
pub(crate) fn attack_names() -> Vec<String> {
    Attack::all().iter().map(Attack::to_string).collect()
}
