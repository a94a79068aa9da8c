//! The simulator on Python's oracles or the libraries' own. Python drives it a round at a time.

use std::any::Any;

use byzopt::{Real, RuleSpec};
use byzopt_fed::own::AnyAttack;
use byzopt_fed::{Oracle, Status, sampling_warning};
use numpy::Element;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::arguments::{Object, count, word};
use crate::errors::OrRaise;
use crate::halves::{decode, encode};
use crate::losses::{Losses, Noted};
use crate::oracle::PyOracle;
use crate::own::Method;
use crate::problems::{NativeOracle, Shared};
use crate::setup::{Precision, Setup, Start, either, learnt, xyz};
use crate::threads;

type Run<T> = byzopt_fed::Simulation<T, Noted<T>>;

#[pyclass(module = "byzopt._native")]
pub(crate) struct Simulation {
    run: Precision<Run<f32>, Run<f64>>,
    /// The clients that are not honest.
    #[pyo3(get)]
    attackers: Vec<usize>,
    /// Of each client.
    losses: Vec<Losses>,
    /// Whether a round runs any Python code.
    #[pyo3(get)]
    calls_python: bool,
    /// If a sample can hold more attackers than are tolerated.
    #[pyo3(get)]
    sampling_warning: Option<String>,
}

/// One of the libraries' oracles for this float type is called directly, and so in parallel.
fn native<T: Real>(oracle: &Object) -> Option<Shared<T>> {
    let oracle = oracle.cast::<NativeOracle>().ok()?.get();
    either!(&oracle.0, |shared| (shared as &dyn Any).downcast_ref().cloned())
}

fn build<T: Real + Element>(
    (oracles, losses): (&[Object], &[Losses]),
    start: &Start,
    setup: &Setup,
    (attack, attackers): (AnyAttack, &[usize]),
    owners: Option<Vec<Option<usize>>>,
) -> PyResult<Run<T>> {
    let noted = |(oracle, losses): (&Object, &Losses)| {
        let boxed: Box<dyn Oracle<T> + Sync> = match native(oracle) {
            Some(oracle) => Box::new(oracle),
            None => Box::new(PyOracle(oracle.clone().unbind())),
        };
        Noted(boxed, losses.clone())
    };
    let noted = oracles.iter().zip(losses).map(noted).collect();
    let mut run = Run::new(noted, start.point()?, setup.rule()?, &setup.settings()?).or_raise()?;
    if let Some(owners) = owners {
        run = run.with_owners(owners).or_raise()?;
    }
    if !are_native(oracles) {
        run = run.sequential();
    }
    run.attacked_by(attack, attackers.iter().copied()).or_raise()
}

fn are_native(oracles: &[Object]) -> bool {
    oracles.iter().all(|oracle| oracle.is_instance_of::<NativeOracle>())
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        oracles: Vec<Object>,
        start: Start,
        setup: Setup,
        attack: Method,
        attackers: Vec<Object>,
        owners: Option<Vec<Option<usize>>>,
    ) -> PyResult<Self> {
        let calls_python = attack.is_own() || setup.rule.is_own() || !are_native(&oracles);
        let attackers = attackers.iter().map(|index| count("an attacker's index", index));
        let (attack, mut attackers) = (attack.attack()?, attackers.collect::<PyResult<Vec<_>>>()?);
        let losses: Vec<_> = oracles.iter().map(|_| Losses::default()).collect();
        let (clients, attacked) = ((&oracles[..], &losses[..]), (attack.clone(), &attackers[..]));
        let run = if start.is_single() {
            Precision::Single(build(clients, &start, &setup, attacked, owners)?)
        } else {
            Precision::Double(build(clients, &start, &setup, attacked, owners)?)
        };
        if attack.is_none() {
            attackers.clear();
        }
        let sampling_warning = sampling_warning(&setup.settings()?, oracles.len(), attackers.len());
        Ok(Self { run, attackers, losses, calls_python, sampling_warning })
    }

    /// Runs one round with these step sizes. Returns the cause if the run has diverged.
    fn advance(&mut self, py: Python, step: [f64; 3]) -> PyResult<Option<String>> {
        // With no work to speak of, the round stays on this thread, as the user's code must.
        let work = if self.calls_python { 0 } else { usize::MAX };
        let status = either!(&mut self.run, |run| {
            run.set_step(xyz(step)).or_raise()?;
            threads::run(py, work, || run.run(1))?.or_raise()?
        });
        Ok(if let Status::Diverged(cause) = status { Some(cause) } else { None })
    }

    /// The honest clients' mean upper and lower loss since the last call.
    fn take_losses(&self) -> [f64; 2] {
        let honest = self.losses.iter().enumerate().filter(|(at, _)| !self.attackers.contains(at));
        Losses::take_means(honest.map(|(_, losses)| losses))
    }

    fn learnt<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (fields, cost) = either!(&self.run, |run| (learnt(py, run.server())?, run.cost()));
        fields.set_item("communications", cost.communications)?;
        Ok(fields)
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot(match &self.run {
            Precision::Single(run) => Precision::Single(run.snapshot()),
            Precision::Double(run) => Precision::Double(run.snapshot()),
        })
    }

    fn restore(&mut self, snapshot: &Snapshot) -> PyResult<()> {
        match (&mut self.run, &snapshot.0) {
            (Precision::Single(run), Precision::Single(saved)) => run.restore(saved.clone()),
            (Precision::Double(run), Precision::Double(saved)) => run.restore(saved.clone()),
            _ => {
                let cause = "one of the result and the problem is in float32, the other in float64";
                return Err(PyValueError::new_err(cause));
            }
        }
        .or_raise()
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

/// The arguments of [`Snapshot::new`].
type Pickled = (Vec<u8>, bool);

/// The state of a simulation. Users' pickles name this class and its arguments.
#[pyclass(frozen, module = "byzopt._native")]
pub(crate) struct Snapshot(Precision<byzopt_fed::Snapshot<f32>, byzopt_fed::Snapshot<f64>>);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(bytes: &[u8], is_double: bool) -> PyResult<Self> {
        const NAME: &str = "the state of the run";
        Ok(Self(match is_double {
            true => Precision::Double(decode(NAME, bytes)?),
            false => Precision::Single(decode(NAME, bytes)?),
        }))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, Pickled)> {
        let bytes = either!(&self.0, |snapshot| encode(snapshot))?;
        Ok((py.get_type::<Self>(), (bytes, matches!(self.0, Precision::Double(_)))))
    }
}

/// As `sample_tolerance`, but the result may be half of the sample or more.
#[pyfunction]
pub(crate) fn attackers_in_samples(
    n: Object,
    f: Object,
    sample: Object,
    rounds: Object,
    risk: f64,
) -> PyResult<usize> {
    let (n, f, sample) = (count("n", &n)?, count("f", &f)?, count("sample", &sample)?);
    byzopt_fed::attackers_in_samples(n, f, sample, word("rounds", &rounds)?, risk).or_raise()
}
