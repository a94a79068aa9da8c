//! Updates of any structure: their aggregate, its certificate, and attacks on them.

use byzopt::Context;
use byzopt_fed::own::AnyRule;
use byzopt_models::{Models, Options, Policy, Report, Role, Solution, Store, Table, Working};
use numpy::prelude::*;
use numpy::{Element, PyArray1};
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::device::{DeviceCall, if_covered};
use crate::errors::OrRaise;
use crate::memory::{Memory, Work, with_aggregators};
use crate::node::{Node, tree};
use crate::own::Method;
use crate::rules::{Reported, reported, weights};
use crate::threads;
use crate::updates::{empty, work};

/// The clients' nodes, and that of the server's model.
type Given<'py> = (Vec<Object<'py>>, Option<Object<'py>>);

/// The default rule, and pairs of a glob and its rule.
type Rules = (Method, Vec<(String, Method)>);

/// An instance of `_options.Settings`.
#[derive(FromPyObject)]
pub(crate) struct Settings {
    pub(crate) rules: Rules,
    role: String,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) lora: bool,
    pub(crate) explain: bool,
    advise: bool,
    partial: bool,
}

impl Settings {
    fn options(&self, f: usize) -> PyResult<Options> {
        let role = match self.role.as_str() {
            "base" => Role::Base,
            "relative" => Role::Relative,
            _ => Role::Like,
        };
        let (weights, lora, explain) = (weights(self.weights.as_deref())?, self.lora, self.explain);
        let plain = Options::new(policy(&self.rules)?, f);
        Ok(Options { role, weights, lora, explain, partial: self.partial, ..plain })
    }
}

fn policy(rules @ (default, entries): &Rules) -> PyResult<Policy> {
    let own = Vec::from_iter(own_rules(rules).map(Method::text));
    let entries = Vec::from_iter(entries.iter().map(|(glob, rule)| (glob.clone(), rule.text())));
    Policy::with_own(&default.text(), &entries, &own).or_raise()
}

fn own_rules((default, entries): &Rules) -> impl Iterator<Item = &Method> {
    let all = [default].into_iter().chain(entries.iter().map(|(_, rule)| rule));
    all.filter(|rule| rule.is_own())
}

/// Each of the policy's distinct rules, of those that it was made from.
fn methods(policy: &Policy, rules: &Rules) -> Vec<Method> {
    let method = |text: String| {
        own_rules(rules).find(|own| own.text() == text).cloned().unwrap_or(Method::Named(text))
    };
    policy.rules().iter().map(ToString::to_string).map(method).collect()
}

fn read<'o, 'py>(
    (updates, server): Given<'py>,
    options: &'o Options,
    on_device: bool,
) -> PyResult<Models<'o, Node<'py>>> {
    // A user's own rule takes its rows on the host.
    let node = |object| Node::new(object, on_device && !options.policy.has_own());
    Models::read(updates.into_iter().map(node).collect(), server.map(node), options, |_| Ok(()))
        .or_raise()
}

/// Evaluates `$body` with `$T` as the float type that `$table` needs.
macro_rules! in_precision {
    ($table:expr, |$T:ident| $body:expr) => {
        if $table.is_double() {
            type $T = f64;
            $body
        } else {
            type $T = f32;
            $body
        }
    };
}

/// Room for all floats of a result, if it `is_wanted`.
fn row<'py, T: Element>(
    py: Python<'py>,
    table: &Table,
    is_wanted: bool,
) -> PyResult<Option<Bound<'py, PyArray1<T>>>> {
    is_wanted.then(|| Ok(empty::<T>(py, &[table.width()])?.into_any().cast_into()?)).transpose()
}

fn work_of(table: &Table) -> Work {
    if table.is_on_device() { Work::Device } else { Work::Host(work(table.n(), table.values())) }
}

fn run<'r, T: Working>(
    py: Python,
    (table, rules): (&mut Table, &[Method]),
    context: &Context,
    memory: Option<&Memory>,
    (row, store): (Option<&'r mut [T]>, Option<&dyn Store>),
) -> PyResult<(Report, Solution<'r, T>)> {
    with_aggregators(py, work_of(table), rules, context, memory, |aggregators, context| {
        table.aggregate(aggregators, context, row, store)
    })
}

/// Those of `names` that these rules skip. It refuses rules that no call could use.
#[pyfunction]
pub(crate) fn skipped(rules: Rules, names: Vec<String>) -> PyResult<Vec<String>> {
    let policy = policy(&rules)?;
    Ok(names.into_iter().filter(|name| policy.skips(name)).collect())
}

/// Those of a model's `names` that libraries give to running variances and second moments.
#[pyfunction]
pub(crate) fn variances(names: Vec<String>) -> Vec<String> {
    let is_variance = byzopt_models::variance_test(names.iter().map(String::as_str));
    names.iter().filter(|name| is_variance(name)).cloned().collect()
}

/// The result as a tree, and the report. Without a `memory` the rules start afresh.
///
/// With `on_device`, floats on a GPU are aggregated there, and it gives None if they cannot be.
#[pyfunction]
pub(crate) fn aggregate_models<'py>(
    py: Python<'py>,
    given: Given<'py>,
    settings: Settings,
    call: Call,
    memory: Option<&Memory>,
    on_device: bool,
) -> PyResult<Option<(Object<'py>, Reported)>> {
    let context = call.context()?;
    let options = Options { keeps_state: memory.is_some(), ..settings.options(context.f())? };
    let models = read(given, &options, on_device)?;
    let rules = methods(&options.policy, &settings.rules);
    let result = aggregate(py, &models, &rules, &context, memory);
    Ok(if_covered(py, result)?.map(|(tree, report)| (tree, reported(report, settings.advise))))
}

fn aggregate<'py>(
    py: Python<'py>,
    models: &Models<Node<'py>>,
    rules: &[Method],
    context: &Context,
    memory: Option<&Memory>,
) -> PyResult<(Object<'py>, Report)> {
    let mut table = models.table().or_raise()?;
    let device = DeviceCall::for_table(&table).or_raise()?;
    device.iter().for_each(|device| table.run_on(device));
    let buffers = table.buffers();
    let (row, report) = in_precision!(table, |T| {
        let row = row::<T>(py, &table, table.suits_a_row())?;
        let mut values = row.as_ref().map(|row| row.try_readwrite()).transpose()?;
        let values = values.as_mut().map(|values| values.as_slice_mut()).transpose()?;
        let (report, _) = run(py, (&mut table, rules), context, memory, (values, Some(&buffers)))?;
        (row.clone().map(Bound::into_any), report)
    });
    let row = device.as_ref().map(|device| device.result(py)).transpose()?.or(row);
    Ok((tree(py, models.output(&table), row.as_ref(), &buffers)?, report))
}

/// The ratio, its subset, whether that is exact, whether κ holds, and that κ.
type Certified = (f64, Vec<usize>, bool, Option<bool>, Option<f64>);

/// Certifies the node that `own_rule()` returns, or without it the aggregate. `on_device` is as
/// for [`aggregate_models`].
#[pyfunction]
pub(crate) fn certify<'py>(
    py: Python<'py>,
    given: Given<'py>,
    settings: Settings,
    call: Call,
    kappa: Option<f64>,
    own_rule: Option<Object<'py>>,
    on_device: bool,
) -> PyResult<Option<(Certified, Reported)>> {
    let context = call.context()?;
    let options = settings.options(context.f())?;
    let models = read(given, &options, on_device && own_rule.is_none())?;
    let rules = methods(&options.policy, &settings.rules);
    let result = measure(py, &models, &rules, &context, (kappa, own_rule));
    Ok(if_covered(py, result)?.map(|(found, report)| (found, reported(report, settings.advise))))
}

fn measure<'py>(
    py: Python<'py>,
    models: &Models<Node<'py>>,
    rules: &[Method],
    context: &Context,
    (kappa, own_rule): (Option<f64>, Option<Object<'py>>),
) -> PyResult<(Certified, Report)> {
    let mut table = models.table().or_raise()?;
    let device = DeviceCall::for_table(&table).or_raise()?;
    device.iter().for_each(|device| table.run_on(device));
    in_precision!(table, |T| {
        let row = row::<T>(py, &table, own_rule.is_some() || table.suits_a_row())?;
        let mut values = row.as_ref().map(|row| row.try_readwrite()).transpose()?;
        let values = values.as_mut().map(|values| values.as_slice_mut()).transpose()?;
        let (report, mut solution) = run(py, (&mut table, rules), context, None, (values, None))?;
        let kappa = match own_rule {
            Some(rule) => models
                .adopt(Node::new(rule.call0()?, false), &mut table, &mut solution)
                .or_raise()
                .map(|()| kappa)?,
            None => kappa.or(report.guarantee.kappa()),
        };
        let found =
            threads::run(py, work_of(&table).operations(), || table.certify(&solution, kappa))?
                .or_raise()?;
        Ok(((found.ratio, found.subset, found.exact, found.holds, kappa), report))
    })
}

/// Each attacker's update as a tree.
#[pyfunction]
pub(crate) fn forge<'py>(
    py: Python<'py>,
    honest: Vec<Object<'py>>,
    attack: Method,
    attackers: Object,
    rule: Option<Method>,
    call: Call,
) -> PyResult<Vec<Object<'py>>> {
    let calls_user = attack.is_own() || rule.as_ref().is_some_and(Method::is_own);
    let (attack, rule) = (attack.attack()?, rule.as_ref().map(Method::rule).transpose()?);
    let (attackers, context) = (count("attackers", &attackers)?, call.context()?);
    let options = Options::new(policy(&(Method::Named("mean".into()), Vec::new()))?, 0);
    let models = read((honest, None), &options, false)?;
    let mut table = models.table().or_raise()?;
    let cost = if calls_user { 0 } else { work(table.n(), table.values()) };
    in_precision!(table, |T| {
        let rule = rule.as_ref().map(AnyRule::aggregator::<T>).transpose().or_raise()?;
        let forge =
            || table.with_rows(|rows| attack.forge(rows, attackers, &context, rule.as_ref()));
        let forged = threads::run(py, cost, forge)?.or_raise()?.or_raise()?;
        let update = |mut row: Vec<T>| {
            let buffers = table.buffers();
            threads::run(py, cost, || table.store_row(&mut row, &buffers))?.or_raise()?;
            tree(py, models.output(&table), Some(&PyArray1::from_vec(py, row)), &buffers)
        };
        forged.into_iter().map(update).collect()
    })
}
