//! The simulator on Python oracles. Python drives it a round at a time.

use byzopt::{Real, RuleSpec};
use byzopt_fed::{Attack, Status};
use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Object, count};
use crate::errors::OrRaise;
use crate::oracle::PyOracle;
use crate::setup::{Precision, Setup, Start, either, learnt, xyz};
use crate::threads;

type Run<T> = byzopt_fed::Simulation<T, PyOracle>;

#[pyclass(module = "byzopt._native")]
pub(crate) struct Simulation {
    run: Precision<Run<f32>, Run<f64>>,
    /// The clients that are not honest.
    #[pyo3(get)]
    attackers: Vec<usize>,
}

fn build<T: Real + Element>(
    oracles: Vec<PyOracle>,
    start: &Start,
    setup: &Setup,
    (attack, attackers): (Attack, &[usize]),
    owners: Option<Vec<Option<usize>>>,
) -> PyResult<Run<T>> {
    let mut run =
        Run::new(oracles, start.point()?, setup.rule()?, &setup.settings()?).or_raise()?;
    if let Some(owners) = owners {
        run = run.with_owners(owners).or_raise()?;
    }
    run.sequential().attacked(attack, attackers.iter().copied()).or_raise()
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        oracles: Vec<Py<PyAny>>,
        start: Start,
        setup: Setup,
        attack: &str,
        attackers: Vec<Object>,
        owners: Option<Vec<Option<usize>>>,
    ) -> PyResult<Self> {
        let oracles = oracles.into_iter().map(PyOracle).collect();
        let attack = attack.parse::<Attack>().or_raise()?;
        let attackers = attackers.iter().map(|index| count("an attacker's index", index));
        let mut attackers = attackers.collect::<PyResult<Vec<_>>>()?;
        let run = if start.is_single() {
            Precision::Single(build(oracles, &start, &setup, (attack, &attackers), owners)?)
        } else {
            Precision::Double(build(oracles, &start, &setup, (attack, &attackers), owners)?)
        };
        if attack == Attack::default() {
            attackers.clear();
        }
        Ok(Self { run, attackers })
    }

    /// Runs one round with these step sizes. Returns the cause if the run has diverged.
    fn advance(&mut self, py: Python, step: [f64; 3]) -> PyResult<Option<String>> {
        let status = either!(&mut self.run, |run| {
            run.set_step(xyz(step)).or_raise()?;
            threads::run_here(py, || run.run(1))?.or_raise()?
        });
        Ok(if let Status::Diverged(cause) = status { Some(cause) } else { None })
    }

    fn learnt<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (fields, cost) = either!(&self.run, |run| (learnt(py, run.server())?, run.cost()));
        fields.set_item("communications", cost.communications)?;
        Ok(fields)
    }

    /// What `rule` would do to entries of x that belong to one client, if that is harmful.
    #[staticmethod]
    fn ownership_warning(
        py: Python,
        rule: &str,
        n: usize,
        f: usize,
        attackers: usize,
    ) -> PyResult<Option<String>> {
        let rule = rule.parse::<RuleSpec>().or_raise()?;
        threads::run_here(py, || byzopt_fed::ownership_warning(&rule, n, f, attackers))
    }

    #[getter]
    fn time(&self) -> f64 {
        either!(&self.run, |run| run.time())
    }
}
