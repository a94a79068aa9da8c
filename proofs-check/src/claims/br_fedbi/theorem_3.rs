//! The rate and the floor of BR-FedBiM.

use crate::claims::helpers::rate_experiments::{
    ATTACKED, HORIZONS, Runs, scheduled_errors, unit_noise_floor, without_noise,
};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::*;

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
    let (stream, unit_floor) = (&mut trial.rng(), unit_noise_floor()?);
    let (mut findings, attacked) = (without_noise(SOLVER, stream)?, trial.pick(SOLVER, "br-fedbi"));
    for (beta, repeats) in [(0.5, (2000, 6)), (0.9, (5000, 10))] {
        let runs = Runs::new(attacked, ATTACKED, 1.0, f64::min(0.02, (1.0 - beta) / 20.0))?;
        let floor = runs.momentum(beta).repeat(repeats, stream)?.tail();
        let what = format!("floor over 9τ²σ²(1−β)/(1+β) at β={beta}");
        let predicted = unit_floor * (1.0 - beta) / (1.0 + beta);
        findings.push(floor.over(predicted).finding(what, Relation::Within(0.1), 1.0));
    }

    let horizons = [(256, 16), (1024, 6), (4096, 4)];
    let by_rounds = Estimate::slope(&scheduled_errors(attacked, ATTACKED, 1.0, &horizons, stream)?);
    findings.push(by_rounds.finding(
        "under attack: slope of the error in K",
        Relation::AtMost,
        -0.4,
    ));
    let by_rounds =
        Estimate::slope(&scheduled_errors("br-fedbi", ATTACKED, 1.0, &horizons, stream)?);
    findings.push(by_rounds.finding("the same without momentum", Relation::Within(0.1), 0.0));

    let by_rounds = Estimate::slope(&scheduled_errors(SOLVER, (4, 0), 2.0, &HORIZONS, stream)?);
    findings.push(by_rounds.finding(
        "no attack: slope of the error in K",
        Relation::Within(0.1),
        -0.5,
    ));
    Ok(findings.into())
}
