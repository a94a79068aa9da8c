//! Updates of any structure: their aggregate, its certificate, and attacks on them.

use byzopt::{Aggregator, Context, RuleSpec};
use byzopt_fed::Attack;
use byzopt_models::{Policy, Report, Structure, Table, Values, Working};
use numpy::prelude::*;
use numpy::{Element, PyArray1};
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::errors::OrRaise;
use crate::memory::{Memory, with_aggregators};
use crate::node::{Bytes, Node, tree};
use crate::rules::{Reported, reported};
use crate::threads;
use crate::updates::{empty, work};

/// The clients' nodes; that of the server's model; and whether to aggregate the differences from it.
type Given<'py> = (Vec<Node<'py>>, Option<Node<'py>>, bool);

/// The default rule, and pairs of a glob and its rule.
type Rules = (String, Vec<(String, String)>);

fn policy((rule, entries): &Rules) -> PyResult<Policy> {
    Policy::new(rule.parse::<RuleSpec>().or_raise()?, entries).or_raise()
}

/// Votes on the updates, and reads them.
fn read<'py>(
    (updates, like, relative): Given<'py>,
    policy: &Policy,
    f: usize,
) -> PyResult<(Structure<Node<'py>>, Values<Bytes<'py>>)> {
    let structure = Structure::vote(updates, like, f, policy).or_raise()?;
    let values = Values::read(&structure, relative).or_raise()?;
    Ok((structure, values))
}

/// Evaluates `$body` with `$table` in the precision that the values need.
macro_rules! with_table {
    ($values:expr, |$table:ident| $body:expr) => {
        if $values.is_double() {
            let mut $table = $values.table::<f64>().or_raise()?;
            $body
        } else {
            let mut $table = $values.table::<f32>().or_raise()?;
            $body
        }
    };
}

/// The aggregate of the floats.
fn run<'py, T: Working + Element>(
    py: Python<'py>,
    table: &mut Table<T>,
    policy: &Policy,
    context: &Context,
    memory: Option<&Memory>,
) -> PyResult<(Bound<'py, PyArray1<T>>, Report)> {
    let row = empty::<T>(py, &[table.width()])?.into_any().cast_into::<PyArray1<T>>()?;
    let mut out = row.try_readwrite()?;
    let (out, work) = (out.as_slice_mut()?, work(table.n(), table.width()));
    let rules: Vec<String> = policy.rules().iter().map(ToString::to_string).collect();
    let report = with_aggregators(py, work, &rules, context, memory, |aggregators, context| {
        table.aggregate(policy, aggregators, context, out)
    })?;
    Ok((row, report))
}

/// Those of `names` that these rules skip. It refuses rules that no call could use.
#[pyfunction]
pub(crate) fn skipped(rules: Rules, names: Vec<String>) -> PyResult<Vec<String>> {
    let policy = policy(&rules)?;
    Ok(names.into_iter().filter(|name| policy.skips(name)).collect())
}

/// The result as a tree, and the report. Without a `memory` the rules start afresh.
#[pyfunction]
pub(crate) fn aggregate_models<'py>(
    py: Python<'py>,
    given: Given<'py>,
    rules: Rules,
    call: Call,
    memory: Option<&Memory>,
) -> PyResult<(Object<'py>, Reported)> {
    let (context, policy) = (call.context()?, policy(&rules)?);
    let (structure, mut values) = read(given, &policy, context.f())?;
    with_table!(values, |table| {
        let (row, report) = run(py, &mut table, &policy, &context, memory)?;
        let output = structure.output(&table, row.try_readonly()?.as_slice()?).or_raise()?;
        Ok((tree(output, &row)?, reported(report)))
    })
}

/// The ratio, its subset, whether that is exact, whether κ holds, and that κ.
type Certified = (f64, Vec<usize>, bool, Option<bool>, Option<f64>);

/// Certifies the node that `own_rule()` returns, or without it the aggregate.
#[pyfunction]
pub(crate) fn certify<'py>(
    py: Python<'py>,
    given: Given<'py>,
    rules: Rules,
    call: Call,
    kappa: Option<f64>,
    own_rule: Option<Object<'py>>,
) -> PyResult<(Certified, Reported)> {
    let (context, policy) = (call.context()?, policy(&rules)?);
    let (structure, mut values) = read(given, &policy, context.f())?;
    with_table!(values, |table| {
        let (row, report) = run(py, &mut table, &policy, &context, None)?;
        let mut out = row.try_readwrite()?;
        let out = out.as_slice_mut()?;
        let kappa = match own_rule {
            Some(rule) => {
                table.adopt(&structure, rule.call0()?.extract()?, out).or_raise().map(|()| kappa)?
            }
            None => kappa.or(report.guarantee.kappa()),
        };
        let work = work(table.n(), table.width());
        let found = threads::run(py, work, || table.certify(out, kappa))?.or_raise()?;
        Ok(((found.ratio, found.subset, found.exact, found.holds, kappa), reported(report)))
    })
}

/// Each attacker's update as a tree.
#[pyfunction]
pub(crate) fn forge<'py>(
    py: Python<'py>,
    honest: Vec<Node<'py>>,
    attack: &str,
    attackers: Object,
    rule: Option<&str>,
    call: Call,
) -> PyResult<Vec<Object<'py>>> {
    let attack = attack.parse::<Attack>().or_raise()?;
    let (attackers, context) = (count("attackers", &attackers)?, call.context()?);
    let any_rule = policy(&("mean".into(), Vec::new()))?;
    let (structure, mut values) = read((honest, None, false), &any_rule, 0)?;
    with_table!(values, |table| {
        let rule = rule.map(str::parse::<Aggregator<_>>).transpose().or_raise()?;
        let rows = table.honest_rows().or_raise()?;
        let forge = || attack.forge(&rows, attackers, &context, rule.as_ref());
        let forged = threads::run(py, work(rows.n(), rows.d()), forge)?.or_raise()?;
        let update = |row: Vec<_>| {
            let output = structure.output(&table, &row).or_raise()?;
            tree(output, &PyArray1::from_vec(py, row))
        };
        forged.into_iter().map(update).collect()
    })
}
