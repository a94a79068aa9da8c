//! Rules, their guarantees and the certificate.

use byzopt::{Context, Real, RuleSpec, kappa_lower_bound};
use numpy::Element;
use numpy::prelude::*;
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::errors::OrRaise;
use crate::memory::{Memory, with_aggregator};
use crate::threads;
use crate::updates::{Updates, not_prepared, prepared, with_updates, work};

/// The value, the dropped rows, the n and f that were left, the kind of guarantee, and the κ that
/// this call is sure to meet.
type Aggregated<'py> = (Object<'py>, Vec<usize>, usize, usize, String, Option<f64>);

/// None if the updates cannot be borrowed as they are. Without a `memory` the rule starts afresh.
#[pyfunction]
pub(crate) fn aggregate<'py>(
    updates: Object<'py>,
    rule: &str,
    call: Call,
    memory: Option<&Memory>,
) -> PyResult<Option<Aggregated<'py>>> {
    let (py, context) = (updates.py(), call.context()?);
    with_updates!(&updates, |updates| run(py, &updates, rule, &context, memory).map(Some), Ok(None))
}

fn run<'py, T: Real + Element>(
    py: Python<'py>,
    updates: &Updates<'py, T>,
    rule: &str,
    context: &Context,
    memory: Option<&Memory>,
) -> PyResult<Aggregated<'py>> {
    let (rows, value) = (updates.rows()?, updates.output(py)?);
    let report = with_aggregator(py, rule, memory, |aggregator| {
        let mut out = value.try_readwrite()?;
        let out = out.as_slice_mut()?;
        threads::run(py, work(&rows), || aggregator.aggregate(&rows, context, out))?.or_raise()
    })?;
    let (kind, kappa) = (report.guarantee.to_string(), report.guarantee.kappa());
    Ok((value.into_any(), report.dropped, report.n, report.f, kind, kappa))
}

/// The ratio, its subset, whether that is exact, and whether κ holds.
type Certified = (f64, Vec<usize>, bool, Option<bool>);

#[pyfunction]
pub(crate) fn certify(
    updates: Object,
    output: Object,
    f: Object,
    kappa: Option<f64>,
) -> PyResult<Certified> {
    let (py, f) = (updates.py(), count("f", &f)?);
    let certificate = with_updates!(
        &updates,
        |updates| {
            let (rows, output) = (updates.rows()?, prepared(&output)?);
            let output = output.as_slice()?;
            threads::run(py, work(&rows), || byzopt::certify(&rows, output, f, kappa))?.or_raise()
        },
        Err(not_prepared())
    )?;
    Ok((certificate.ratio, certificate.subset, certificate.exact, certificate.holds))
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
