//! Certified step sizes and errors, and the estimates for problems whose constants are unknown.

// The constants have the names of the theorems' symbols.
#![allow(non_snake_case)]

use byzopt::{Aggregator, Real};
use byzopt_fed::{Estimate, Xyz};
use byzopt_proofs::convergence::{self, Constants};
use numpy::Element;
use pyo3::prelude::*;

use crate::arguments::{Object, count, word};
use crate::errors::OrRaise;
use crate::oracle::PyOracle;
use crate::setup::{Setup, Start, xyz};
use crate::threads;

type Triple = (f64, f64, f64);
/// The total and the floor.
type Errors = (f64, f64);

/// The fields of a `byzopt.Constants`, as a dict.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Fields {
    mu: f64,
    L: f64,
    L_xy: f64,
    M_x: f64,
    M_z: f64,
    L_y: f64,
    L_z: f64,
    L_phi: f64,
    radius: f64,
    zeta: [f64; 3],
    sigma: [f64; 3],
    gap: f64,
    a0: f64,
    b0: f64,
    ell: Option<f64>,
    d0: Option<[f64; 3]>,
}

impl From<Fields> for Constants {
    fn from(given: Fields) -> Self {
        let mut c = Self::unset();
        (c.mu, c.L, c.L_xy, c.M_x, c.M_z) = (given.mu, given.L, given.L_xy, given.M_x, given.M_z);
        (c.L_y, c.L_z, c.L_phi, c.radius) = (given.L_y, given.L_z, given.L_phi, given.radius);
        (c.zeta, c.sigma, c.ell) = (xyz(given.zeta), xyz(given.sigma), given.ell);
        (c.gap, c.a0, c.b0, c.d0) = (given.gap, given.a0, given.b0, given.d0.map(xyz));
        c
    }
}

impl From<Constants> for Fields {
    fn from(c: Constants) -> Self {
        let Constants { mu, L, L_xy, M_x, M_z, L_y, L_z, L_phi, radius, gap, a0, b0, ell, .. } = c;
        let array = |values| triple(values).into();
        let (zeta, sigma, d0) = (array(c.zeta), array(c.sigma), c.d0.map(array));
        Self { mu, L, L_xy, M_x, M_z, L_y, L_z, L_phi, radius, zeta, sigma, gap, a0, b0, ell, d0 }
    }
}

fn triple(Xyz { x, y, z }: Xyz<f64>) -> Triple {
    (x, y, z)
}

/// `assumptions` are the arguments of [`Constants::from_assumptions`].
#[pyfunction]
pub(crate) fn from_assumptions(assumptions: [f64; 7]) -> PyResult<Fields> {
    let [mu_g, L_f, L_g, C_f, zeta_f, zeta_g, sigma] = assumptions;
    Ok(Constants::from_assumptions(mu_g, L_f, L_g, C_f, zeta_f, zeta_g, sigma).or_raise()?.into())
}

/// The steps, the momentum and the bound. `setup` gives the solver, the rule, f and the batch size.
#[pyfunction]
pub(crate) fn plan(
    constants: Fields,
    setup: Setup,
    n: Object,
    rounds: Object,
) -> PyResult<(Triple, f64, Errors)> {
    let (given, rule, constants) = (setup.settings()?, setup.rule()?, constants.into());
    let (n, f, rounds) = (count("n", &n)?, given.tolerated, word("rounds", &rounds)?);
    let planned = convergence::plan_for(given.solver, given.batch, &constants, &rule, n, f, rounds);
    let (settings, bound) = planned.or_raise()?;
    Ok((triple(settings.step), settings.momentum.x, (bound.total, bound.floor)))
}

#[pyfunction]
pub(crate) fn bound(
    constants: Fields,
    setup: Setup,
    n: Object,
    rounds: Object,
) -> PyResult<Errors> {
    let (settings, rule, constants) = (setup.settings()?, setup.rule()?, constants.into());
    let (n, f, rounds) = (count("n", &n)?, settings.tolerated, word("rounds", &rounds)?);
    let bound = convergence::bound(&constants, &rule, n, f, &settings, rounds).or_raise()?;
    Ok((bound.total, bound.floor))
}

#[pyfunction]
pub(crate) fn residual_bound(
    constants: Fields,
    rule: &str,
    n: Object,
    f: Object,
    aggregates: [f64; 3],
) -> PyResult<f64> {
    let (rule, n, f) = (rule.parse::<Aggregator<f64>>(), count("n", &n)?, count("f", &f)?);
    convergence::residual_bound(&constants.into(), &rule.or_raise()?, n, f, xyz(aggregates))
        .or_raise()
}

/// ζ, the residual and the noise.
#[pyfunction]
pub(crate) fn estimate(
    oracles: Vec<Py<PyAny>>,
    point: Start,
    batch: Object,
    draws: Object,
    seed: Object,
) -> PyResult<[Triple; 3]> {
    let oracles = oracles.into_iter().map(PyOracle).collect();
    let sampling = (count("batch", &batch)?, count("draws", &draws)?, word("seed", &seed)?);
    let run = if point.is_single() { estimate_as::<f32> } else { estimate_as::<f64> };
    let found = run(seed.py(), oracles, &point, sampling)?;
    Ok([found.zeta, found.residual, found.noise].map(triple))
}

fn estimate_as<T: Real + Element>(
    py: Python,
    mut oracles: Vec<PyOracle>,
    point: &Start,
    (batch, draws, seed): (usize, usize, u64),
) -> PyResult<Estimate> {
    let point = point.point::<T>()?;
    let run = || byzopt_fed::estimate(&mut oracles, &point, batch, draws, seed);
    threads::run_here(py, run)?.or_raise()
}
