//! The search for the settings with the least bound. Its result is certified like any other
//! settings, so a poor search can make a bound larger, but never wrong.

use byzopt::Aggregator;
use byzopt_fed::{Error, Settings, Solver, Xyz};

use super::bound::{Bound, OVERFLOW, certify, covered};
use super::constants::Constants;
use super::formula::{Estimator, Run};

/// The settings of `br-fedbi` with the least bound after `rounds` rounds, and that bound.
///
/// y and z take the step 2/(μ + L), and the batch size is 1.
///
/// # Errors
///
/// If a constant is not valid, `rounds` is 0, or the rule has no κ that holds for every input.
pub fn plan(
    constants: &Constants,
    rule: &Aggregator<f64>,
    n: usize,
    f: usize,
    rounds: u64,
) -> Result<(Settings, Bound), Error> {
    plan_for("br-fedbi".parse()?, 1, constants, rule, n, f, rounds)
}

/// As [`plan`], for this `solver` and `batch` size. It also chooses the momentum of `br-fedbim`.
/// PAGE keeps the parameters of `solver`.
///
/// The steps that are certified with momentum or PAGE are far shorter than those that work in
/// practice.
///
/// # Errors
///
/// As for [`plan`], and if no theorem covers the solver, or it needs [`Constants::ell`].
pub fn plan_for(
    solver: Solver,
    batch: usize,
    constants: &Constants,
    rule: &Aggregator<f64>,
    n: usize,
    f: usize,
    rounds: u64,
) -> Result<(Settings, Bound), Error> {
    let mut settings = Settings::new(solver, Xyz::all(0.0));
    (settings.tolerated, settings.radius, settings.batch) = (f, constants.radius, batch);
    let mut run = covered(constants, rule, n, f, &settings, rounds)?;
    if let Estimator::Momentum { ell, .. } = run.estimator {
        let with = |beta| Run { estimator: Estimator::Momentum { beta, ell }, ..run };
        let (_, beta) = least(1.0, |fresh| (best_steps(with(1.0 - fresh)).0, 1.0 - fresh));
        (run, settings.momentum) = (with(beta), Xyz::all(beta));
    }
    let (error, step) = best_steps(run);
    if !error.is_finite() {
        return Err(Error::Invalid(OVERFLOW.into()));
    }
    settings.step = step;
    Ok((settings, certify(run, step)?))
}

/// A share of a limit that a step has to stay strictly below.
const NEARLY: f64 = 1.0 - 1e-6;

/// The least bound found, which is infinite if it overflows, and its steps.
fn best_steps(run: Run) -> (f64, Xyz<f64>) {
    let (deviation, longest) = (run.deviation(), run.constants.longest_inner_step());
    let beside = |inner: f64| {
        let steps = |x| Xyz { x, y: inner, z: inner };
        let Some(tracking) = run.tracking(deviation, inner, inner) else {
            return (f64::INFINITY, steps(0.0));
        };
        // There is no limit if Φ is flat and y and z have no effect on it. Any step will do then.
        let limit = Some(run.step_limit(tracking)).filter(|limit| limit.is_finite());
        least(limit.map_or(inner, |limit| NEARLY * limit), |x| {
            (run.error(tracking, x).unwrap_or(f64::INFINITY), steps(x))
        })
    };
    match run.feedback(deviation) {
        // Without a lag, longer steps of y and z only help.
        0.0 => beside(longest),
        feedback => least(longest.min(NEARLY / feedback), beside),
    }
}

/// The least cost found for arguments from 2⁻⁴⁰·`most` to `most`, and what came with it.
///
/// It tries a logarithmic grid, and then halves the spacing around the best point again and again.
/// That finds the minimum of a cost that falls and then rises. A tie goes to the larger argument.
fn least<T>(most: f64, cost: impl Fn(f64) -> (f64, T)) -> (f64, T) {
    const OCTAVES: f64 = 40.0;
    const SPACING: f64 = 2.0;
    let (mut place, mut best) = (0.0, cost(most));
    let mut visit = |octaves: f64| {
        if (0.0..=OCTAVES).contains(&octaves) {
            let found = cost(most * (-octaves).exp2());
            if found.0 < best.0 || best.0.is_nan() {
                (place, best) = (octaves, found);
            }
        }
        place
    };
    let mut centre = 0.0;
    for index in 1..=(OCTAVES / SPACING) as u32 {
        centre = visit(f64::from(index) * SPACING);
    }
    for halvings in 1..=20 {
        let spacing = SPACING / f64::from(1 << halvings);
        visit(centre - spacing);
        centre = visit(centre + spacing);
    }
    best
}
