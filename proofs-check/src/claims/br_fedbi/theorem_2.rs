//! The rate and the floor of BR-FedBi.

use crate::claims::helpers::rate_experiments::{
    ATTACKED, HORIZONS, Runs, scheduled_errors, unit_noise_floor, without_noise,
};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::*;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-2",
    title: "BR-FedBi: 1/√(nK), with a floor that includes σ²",
    statement: "The output of BR-FedBi has E‖∇Φ‖² = O(σ/√((1−δ)nK)) + O(1/K) + \
        O(κ(ζ_f² + ζ_g² + σ²)), so it needs O(ε⁻²) samples. The steps that the proof allows are \
        far smaller than those used here, and its constants are not tested.",
    method: "On the symmetric instance. Without noise: the slope in K, and the floor's slopes in κ, \
        ζ_f and ζ_g; on random quadratics the floor is only bounded from above. With noise and the \
        `far` attack on `cwtm`: the floor is 9τ²σ² at either of two steps, where τ is the expected \
        mean of the 11 largest of 18 standard normals. Without attackers: the slopes in K and n \
        at η = 0.5/√K and 0.125√(n/K). These tests are two-sided only because the schedule and \
        the uniformly drawn output set the rate; the last iterate is tested from above. An attack's \
        floor hides the speed-up in n.",
    negative_control: "The floor is measured with momentum, and the speed-up with a step that ignores n.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

const SOLVER: &str = "br-fedbi";

fn run(trial: Trial) -> Checked {
    let stream = &mut trial.rng();
    let mut findings = without_noise(SOLVER, stream)?;
    let last =
        Runs::new(SOLVER, (4, 0), 0.0, 0.05)?.repeat((256, 1), stream)?.mean(|errors| errors.last);
    findings.push(last.finding(
        "no noise: error of the last iterate at K=256",
        Relation::AtMost,
        1.0 / 256.0,
    ));

    let mut by_sigma = Vec::new();
    for (sigma, step, rounds) in [(0.5, 0.02, 2000), (1.0, 0.005, 4000), (2.0, 0.02, 2000)] {
        let runs = Runs::new(trial.pick(SOLVER, "br-fedbim"), ATTACKED, sigma, step)?;
        let floor = runs.repeat((rounds, 5), stream)?.tail();
        let what = format!("floor over 9τ²σ² at σ={sigma}, η={step}");
        findings.push(floor.over(unit_noise_floor()? * sigma * sigma).finding(
            what,
            Relation::Within(0.1),
            1.0,
        ));
        by_sigma.push((sigma, floor));
    }
    findings.push(Estimate::slope(&by_sigma).finding(
        "slope of the floor in σ",
        Relation::Within(0.1),
        2.0,
    ));

    let by_rounds = Estimate::slope(&scheduled_errors(SOLVER, (4, 0), 2.0, &HORIZONS, stream)?);
    findings.push(by_rounds.finding("slope of the error in K", Relation::Within(0.1), -0.5));
    // A round takes a fixed number of samples.
    findings.push(by_rounds.inverse().finding(
        "slope of the samples in ε",
        Relation::Within(0.25),
        -2.0,
    ));

    let mut by_clients = Vec::new();
    for (n, runs) in [(4, 40), (16, 10), (64, 6)] {
        let step = 0.125 * (trial.pick(n, 64) as f64 / 4096.0).sqrt();
        let error = Runs::new(SOLVER, (n, 0), 4.0, step)?.repeat((4096, runs), stream)?.average();
        by_clients.push((n as f64, error));
    }
    findings.push(Estimate::slope(&by_clients).finding(
        "slope of the error in n",
        Relation::Within(0.1),
        -0.5,
    ));
    Ok(findings.into())
}
