//! Rules, their guarantees and the certificate.

use std::any::Any;
use std::cell::RefCell;

use byzopt::{Aggregator, Context, Guarantee, Real, RuleSpec, kappa_lower_bound};
use numpy::Element;
use numpy::prelude::*;
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::errors::OrRaise;
use crate::threads;
use crate::updates::{Updates, not_prepared, prepared, with_updates, work};

/// The most aggregators that one thread keeps for their working memory.
const MAX_IDLE: usize = 4;

thread_local! {
    /// Aggregators of either float type by the text of their rule, the last used at the end.
    static IDLE: RefCell<Vec<(String, Box<dyn Any>)>> = const { RefCell::new(Vec::new()) };
}

/// Lends `job` an aggregator, if possible one whose memory is already allocated.
fn with_aggregator<T: Real, R>(
    rule: &str,
    job: impl FnOnce(&mut Aggregator<T>) -> PyResult<R>,
) -> PyResult<R> {
    let kept = IDLE.with_borrow_mut(|idle| {
        let fits =
            |(text, kept): &(String, Box<dyn Any>)| text == rule && kept.is::<Aggregator<T>>();
        let (text, kept) = idle.remove(idle.iter().position(fits)?);
        Some((text, kept.downcast().ok()?))
    });
    let (text, mut aggregator) = match kept {
        Some(kept) => kept,
        None => (rule.to_owned(), Box::new(rule.parse::<Aggregator<T>>().or_raise()?)),
    };
    let result = job(&mut aggregator);
    IDLE.with_borrow_mut(|idle| {
        if idle.len() == MAX_IDLE {
            idle.remove(0);
        }
        idle.push((text, aggregator));
    });
    result
}

/// The kind of guarantee, its κ and the source of that.
type Stated = (String, Option<f64>, Option<&'static str>);

fn stated(guarantee: Guarantee) -> Stated {
    (guarantee.to_string(), guarantee.kappa(), guarantee.source())
}

/// The value, the dropped rows, the n and f that were left, and the guarantee.
type Aggregated<'py> = (Object<'py>, Vec<usize>, usize, usize, Stated);

/// None if the updates cannot be borrowed as they are.
#[pyfunction]
pub(crate) fn aggregate<'py>(
    updates: Object<'py>,
    rule: &str,
    call: Call,
) -> PyResult<Option<Aggregated<'py>>> {
    let (py, context) = (updates.py(), call.context()?);
    with_updates!(&updates, |updates| run(py, &updates, rule, &context).map(Some), Ok(None))
}

fn run<'py, T: Real + Element>(
    py: Python<'py>,
    updates: &Updates<'py, T>,
    rule: &str,
    context: &Context,
) -> PyResult<Aggregated<'py>> {
    let (rows, value) = (updates.rows()?, updates.output(py)?);
    let report = with_aggregator(rule, |aggregator| {
        let mut out = value.try_readwrite()?;
        let out = out.as_slice_mut()?;
        threads::run(py, work(&rows), || aggregator.aggregate(&rows, context, out))?.or_raise()
    })?;
    Ok((value.into_any(), report.dropped, report.n, report.f, stated(report.guarantee)))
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

/// The guarantee, and the least κ that any rule can have.
#[pyfunction]
pub(crate) fn guarantee(rule: &str, n: Object, f: Object) -> PyResult<(Stated, f64)> {
    let (rule, n, f) = (rule.parse::<RuleSpec>().or_raise()?, count("n", &n)?, count("f", &f)?);
    Ok((stated(rule.guarantee(n, f).or_raise()?), kappa_lower_bound(n, f).or_raise()?))
}

/// The rule in its usual spelling.
#[pyfunction]
pub(crate) fn rule_name(rule: &str) -> PyResult<String> {
    Ok(rule.parse::<RuleSpec>().or_raise()?.to_string())
}

/// Every rule with its default parameters, alone and behind each pre-aggregator.
#[pyfunction(name = "rules")]
pub(crate) fn rule_names() -> Vec<String> {
    RuleSpec::all().iter().map(RuleSpec::to_string).collect()
}
