//! Rules, their guarantees and the certificate.

use std::any::Any;
use std::cell::RefCell;

use byzopt::{Aggregator, Context, Real, RuleSpec, kappa_lower_bound};
use numpy::prelude::*;
use numpy::{Element, PyArray1};
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::errors::OrRaise;
use crate::threads;
use crate::updates::{Updates, borrow, not_prepared, prepared, with_updates, work};

/// The most aggregators that one thread keeps for their working memory.
const MAX_IDLE: usize = 4;

thread_local! {
    /// Aggregators of either float type by the text of their rule, the last used at the end.
    static IDLE: RefCell<Vec<(String, Box<dyn Any>)>> = const { RefCell::new(Vec::new()) };
}

/// Lends `job` an aggregator, if possible one whose memory is already allocated. It may hold the
/// state of another caller.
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

/// The value, the dropped rows, the n and f that were left, the kind of guarantee, the κ that this
/// call is sure to meet, and the rule's next state.
type Aggregated<'py> =
    (Object<'py>, Vec<usize>, usize, usize, String, Option<f64>, Option<Object<'py>>);

/// None if the updates cannot be borrowed as they are. An empty `state` starts the rule afresh;
/// so does none, and then none is returned.
#[pyfunction]
pub(crate) fn aggregate<'py>(
    updates: Object<'py>,
    rule: &str,
    call: Call,
    state: Option<Object<'py>>,
) -> PyResult<Option<Aggregated<'py>>> {
    let (py, context) = (updates.py(), call.context()?);
    with_updates!(&updates, |updates| run(py, &updates, rule, &context, state).map(Some), Ok(None))
}

fn run<'py, T: Real + Element>(
    py: Python<'py>,
    updates: &Updates<'py, T>,
    rule: &str,
    context: &Context,
    state: Option<Object<'py>>,
) -> PyResult<Aggregated<'py>> {
    let (rows, value) = (updates.rows()?, updates.output(py)?);
    // The last round's updates may have had the other float type.
    let convert = |state: Object<'py>| match borrow(&state) {
        Some(state) => Ok(state),
        None => prepared(&state.call_method1("astype", (T::get_dtype(py),))?),
    };
    let state = state.map(convert).transpose()?;
    let state = state.as_ref().map(|state| state.as_slice()).transpose()?;
    let (report, next) = with_aggregator(rule, |aggregator| {
        aggregator.set_state(state.unwrap_or_default()).or_raise()?;
        let mut out = value.try_readwrite()?;
        let out = out.as_slice_mut()?;
        let report = threads::run(py, work(&rows), || aggregator.aggregate(&rows, context, out))?;
        let report = report.or_raise()?;
        Ok((report, state.map(|_| PyArray1::from_slice(py, aggregator.state()).into_any())))
    })?;
    let (kind, kappa) = (report.guarantee.to_string(), report.guarantee.kappa());
    Ok((value.into_any(), report.dropped, report.n, report.f, kind, kappa, next))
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
