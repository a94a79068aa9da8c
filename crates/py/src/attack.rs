//! The attacks that need only the honest updates.

use byzopt::{Aggregator, Context, Real};
use byzopt_fed::Attack;
use numpy::{Element, PyArray1};
use pyo3::prelude::*;

use crate::arguments::{Call, Object, count};
use crate::errors::OrRaise;
use crate::threads;
use crate::updates::{Updates, not_prepared, with_updates, work};

/// One flat row for each attacker.
#[pyfunction]
pub(crate) fn forge<'py>(
    honest: Object<'py>,
    attack: &str,
    attackers: Object,
    rule: Option<&str>,
    call: Call,
) -> PyResult<Vec<Object<'py>>> {
    let (py, attack) = (honest.py(), attack.parse::<Attack>().or_raise()?);
    let (attackers, context) = (count("attackers", &attackers)?, call.context()?);
    with_updates!(
        &honest,
        |honest| run(py, &honest, attack, attackers, rule, &context),
        Err(not_prepared())
    )
}

fn run<'py, T: Real + Element>(
    py: Python<'py>,
    honest: &Updates<'py, T>,
    attack: Attack,
    attackers: usize,
    rule: Option<&str>,
    context: &Context,
) -> PyResult<Vec<Object<'py>>> {
    let (rows, rule) = (honest.rows()?, rule.map(str::parse::<Aggregator<T>>).transpose());
    let rule = rule.or_raise()?;
    let forge = || attack.forge(&rows, attackers, context, rule.as_ref());
    let forged = threads::run(py, work(&rows), forge)?.or_raise()?;
    Ok(forged.into_iter().map(|row| PyArray1::from_vec(py, row).into_any()).collect())
}

/// Every attack that any problem admits, with its default parameters.
#[pyfunction(name = "attacks")]
pub(crate) fn attack_names() -> Vec<String> {
    Attack::all().iter().map(Attack::to_string).collect()
}
