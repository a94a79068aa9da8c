use rand::RngExt;
use rayon::prelude::*;

use crate::claims::helpers::scalar_problem::{Scalar, UNIT, outer_only, path, start};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{AtLeast, Claim, Evidence, Exceeds, Fallible, Trial, Verdict, Within};

pub(super) const CLAIM: Claim = Claim {
    id: "afbo-rate",
    title: "AFBO: the error falls as 1/m and grows with τ",
    statement: "The bound of A.8 is O(1/(ηT)) + O(η(σ² + τD)/m), which gives 1/√(mT) at \
        η = √(m/T). Its proof rests on A.4, so the second term is measured here. It has that form \
        once η is small beside 1/(Lτ), a condition that the theorem lacks. The speed-up needs τ to \
        stay bounded as m grows: a server that steps on every arrival gains nothing a round.",
    method: "`afbo` on Φ = x²/2 with noise, log-normal delays and exact inner loops. The mean of \
        ‖∇Φ‖² over runs that start at the solution is fitted against m = 2, 8, 32 with a quorum \
        of m/2, and against τ + 1 = 1, 3, 8 with 32 clients and a quorum of 1. With a quorum of 1 \
        and no bound it is compared at m = 4 and 16. Without noise η = 1/32, which the theorem \
        allows here, diverges at τ = 200, when 7 of 8 clients are 100 times as slow as the last.",
    negative_control: "The slope in m is measured with a quorum of 1 and no bound on τ.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

const STEP: f64 = 0.04;
const ROUNDS: usize = 600;

/// The mean of ‖∇Φ‖² over runs that start at the solution, so that only noise moves them.
fn floor(clients: usize, staleness: u64, quorum: usize, seed: u64) -> Fallible<Estimate> {
    let run = |index: usize| {
        let settings = outer_only(STEP, staleness, quorum, seed.wrapping_add(index as u64))?;
        let oracles = vec![Scalar { upper_noise: 1.0, ..UNIT }; clients];
        let x = path(start(oracles, (0.0, 0.0), &settings)?, ROUNDS)?;
        Ok(x.iter().map(|x| x * x).sum::<f64>() / ROUNDS as f64)
    };
    let runs = if clients < 16 { 48 } else { 16 };
    Ok(Estimate::mean((0..runs).into_par_iter().map(run).collect::<Fallible<Vec<_>>>()?))
}

fn run(trial: &mut Trial) -> Fallible {
    let rng = &mut trial.rng();
    // A point to fit: the error with these settings, against the value `at`.
    let mut point = |at: usize, clients, staleness, quorum| {
        Ok((at as f64, floor(clients, staleness, quorum, rng.random())?))
    };
    let by_clients = Estimate::slope_over([2, 8, 32], |m| {
        point(m, m, trial.pick(10, u64::MAX), trial.pick(m / 2, 1))
    })?;
    let by_staleness = Estimate::slope_over([0, 2, 7], |tau| point(tau + 1, 32, tau as u64, 1))?;
    let by_arrivals = Estimate::slope_over([4, 16], |m| point(m, m, u64::MAX, 1))?;

    let mut slow = outer_only(1.0 / 32.0, 200, 1, trial.seed)?;
    (slow.timing.sigma, slow.timing.stragglers, slow.timing.slowdown) = (0.0, 7, 100.0);
    let x = path(start(vec![UNIT; 8], (1.0, 0.0), &slow)?, 2000)?;
    let largest = x.iter().map(|x| x * x).fold(0.0, f64::max);
    trial.expect("slope of the error in m", by_clients, Within(0.25), -1.0);
    trial.expect("slope of the error in τ + 1", by_staleness, Within(0.4), 1.0);
    trial.expect("slope in m with a quorum of 1", by_arrivals, AtLeast, -0.25);
    trial.expect("no noise: largest ‖∇Φ‖² at η=1/32, τ=200, from 1", largest, Exceeds, 1e3);
    Ok(())
}
