//! The rate and the floor of BR-FedBiM.

use crate::claims::helpers::rate_experiments::{
    ATTACKED, HORIZONS, Repeats, UNATTACKED, slope_in_rounds, without_noise,
};
use crate::claims::types::*;
use crate::instances::Runs;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-3",
    title: "BR-FedBiM: 1/√K, and no σ² in the floor",
    statement: "With β = √(1 − Lη), the output of BR-FedBiM has E‖∇Φ‖² = O(1/√K) + \
        O(κ(ζ_f² + ζ_g²)). The step must equal the theorem's limit up to a constant; a smaller one \
        is slower. The printed proof uses Lemma 14, which fails as printed, but the statement's \
        predictions are observed. A fixed β only shrinks the noise floor, by (1−β)/(1+β).",
    method: "On the symmetric instance. Without noise, as for `theorem-2`. With noise and the `far` \
        attack on `cwtm`: the floor at fixed β, and the slope in K at η = 0.5/√K and L = 24, which \
        is tested from above, while BR-FedBi stays on its floor. Without attackers: the slope in K.",
    negative_control: "The attacked runs have no momentum.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

const SOLVER: &str = "br-fedbim";

fn run(trial: Trial) -> Checked {
    let (rng, unit_floor) = (&mut trial.rng(), Runs::unit_floor(ATTACKED)?);
    let (mut findings, solver) = (without_noise(SOLVER, rng)?, trial.pick(SOLVER, "br-fedbi"));
    for (beta, rounds, count) in [(0.5, 2000, 6), (0.9, 5000, 10)] {
        let runs = Runs::new(solver, ATTACKED, 1.0, f64::min(0.02, (1.0 - beta) / 20.0))?;
        let floor = Repeats::of(&runs.momentum(beta), rounds, count, rng)?.floor();
        let what = format!("floor over 9τ²σ²(1−β)/(1+β) at β={beta}");
        let predicted = unit_floor * (1.0 - beta) / (1.0 + beta);
        findings.push(floor.divided_by(predicted).finding(&what, Within(0.1), 1.0));
    }

    let horizons = [(256, 16), (1024, 6), (4096, 4)];
    let attacked = slope_in_rounds(solver, ATTACKED, 1.0, &horizons, rng)?;
    let without_momentum = slope_in_rounds("br-fedbi", ATTACKED, 1.0, &horizons, rng)?;
    let unattacked = slope_in_rounds(SOLVER, UNATTACKED, 2.0, &HORIZONS, rng)?;
    findings.extend([
        attacked.finding("under attack: slope of the error in K", AtMost, -0.4),
        without_momentum.finding("the same without momentum", Within(0.1), 0.0),
        unattacked.finding("no attack: slope of the error in K", Within(0.1), -0.5),
    ]);
    Ok(findings.into())
}
