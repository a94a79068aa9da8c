//! Checking that the theorems cover a run, and their bound for it.

use byzopt::Aggregator;
use byzopt_fed::{Error, Settings, Timing, Xyz, ensure};

use super::constants::Constants;
use super::formula::{Estimator, Run};
use super::kappa::kappa;
use crate::number_format::six_digits;

/// What the theorems certify for a run of K rounds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bound {
    /// The mean of ‖∇Φ(xᵏ)‖² over k < K is at most this; with noise, its expectation is. That mean
    /// is the expected error of [`Server::output`](byzopt_fed::Server::output).
    pub total: f64,
    /// The part of `total` that more rounds with the same settings do not remove.
    pub floor: f64,
}

/// The certified error of `rounds` rounds with these `settings`, whatever f of the n clients send.
///
/// The settings must have f as `tolerated`, and the radius of the `constants`.
///
/// # Errors
///
/// If a constant is not valid, or the theorems do not cover the solver, the rule or the settings.
/// The message names the condition that fails.
pub fn bound(
    constants: &Constants,
    rule: &Aggregator<f64>,
    n: usize,
    f: usize,
    settings: &Settings,
    rounds: u64,
) -> Result<Bound, Error> {
    certify(covered(constants, rule, n, f, settings, rounds)?, settings.step)
}

/// Checks all but the step sizes.
pub(super) fn covered<'a>(
    constants: &'a Constants,
    rule: &Aggregator<f64>,
    n: usize,
    f: usize,
    settings: &Settings,
    rounds: u64,
) -> Result<Run<'a>, Error> {
    constants.validate()?;
    let Settings { tolerated, radius, batch, .. } = *settings;
    ensure!(rounds > 0, "the bound is on a mean over the rounds, so there must be at least 1");
    ensure!(batch > 0, "the batch size must be at least 1, not 0");
    let (estimator, kappa) = (estimator(constants, settings)?, kappa(rule, n, f)?);
    ensure!(tolerated == f, "the settings tolerate {tolerated} attackers, but f is {f}");
    ensure!(
        radius == constants.radius,
        "the settings have the radius {radius:?}, but the constants hold for the radius {:?}",
        constants.radius
    );
    ensure!(
        settings.timing == Timing::default(),
        "the theorems do not cover a timing: every honest client must answer in every round"
    );
    let (honest, batch, rounds) = ((n - f) as f64, batch as f64, rounds as f64);
    Ok(Run { constants, estimator, kappa, honest, batch, rounds })
}

fn estimator(constants: &Constants, settings: &Settings) -> Result<Estimator, Error> {
    let (solver, name) = (settings.solver, settings.solver.name());
    let ell = || {
        let cause = "the Lipschitz constant of a client's directions";
        constants.ell.ok_or_else(|| Error::Invalid(format!("`{name}` needs ell, {cause}")))
    };
    if let Some((refresh, probability)) = solver.page_parameters(settings.batch) {
        return Ok(Estimator::Page { refresh: refresh as f64, probability, ell: ell()? });
    }
    if name == "br-fedbim" {
        let Xyz { x: beta, y, z } = settings.momentum;
        ensure!(
            (0.0..1.0).contains(&beta),
            "the momentum must be at least 0 and below 1, not {beta:?}"
        );
        ensure!(
            beta == y && beta == z,
            "the theorem needs one momentum for x, y and z, not {beta:?}, {y:?} and {z:?}"
        );
        return Ok(Estimator::Momentum { beta, ell: ell()? });
    }
    ensure!(
        name == "br-fedbi",
        "no theorem covers `{name}`; they cover br-fedbi, br-fedbim and br-fedbip"
    );
    Ok(Estimator::Plain)
}

/// Checks the step sizes, and gives their bound.
pub(super) fn certify(run: Run, step: Xyz<f64>) -> Result<Bound, Error> {
    let (Xyz { x, y, z }, longest) = (step, run.constants.longest_inner_step());
    ensure!(x > 0.0 && x.is_finite(), "the step of x must be finite and above 0, not {x:?}");
    for (name, step) in [("y", y), ("z", z)] {
        ensure!(
            step > 0.0 && step <= longest,
            "the step of {name} must be above 0 and at most 2/(mu + L) = {longest:?}, not {step:?}"
        );
    }
    ensure!(
        y == z || matches!(run.estimator, Estimator::Plain),
        "with momentum or PAGE the theorem needs equal steps of y and z, not {y:?} and {z:?}"
    );
    let total = error(run, step)?;
    Ok(Bound { total, floor: error(Run { rounds: f64::INFINITY, ..run }, step)? })
}

fn error(run: Run, Xyz { x, y, z }: Xyz<f64>) -> Result<f64, Error> {
    let deviation = run.deviation();
    let Some(tracking) = run.tracking(deviation, y, z) else {
        return Err(Error::Invalid(format!(
            "the condition ω < 1 fails: with this momentum or PAGE, the steps of y and z must be \
             below {}, not {y:?}",
            six_digits(run.feedback(deviation).recip())
        )));
    };
    let limit = run.step_limit(tracking);
    ensure!(limit > 0.0, "{OVERFLOW}");
    let Some(error) = run.error(tracking, x) else {
        return Err(Error::Invalid(format!(
            "the condition L_phi·η_x + γ² < 1 fails: beside these steps of y and z, the step of x \
             must be below {}, not {x:?}",
            six_digits(limit)
        )));
    };
    ensure!(error.is_finite(), "{OVERFLOW}");
    Ok(error)
}

pub(super) const OVERFLOW: &str =
    "the bound overflows: the constants are too large, or mu or a step is too small";
