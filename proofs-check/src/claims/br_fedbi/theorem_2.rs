use crate::claims::helpers::rate_experiments::{
    ATTACKED, HORIZONS, Repeats, UNATTACKED, slope_in_rounds, without_noise,
};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::Runs;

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

fn run(trial: &mut Trial) -> Fallible {
    let (rng, unit_floor) = (&mut trial.rng(), Runs::unit_floor(ATTACKED)?);
    without_noise(trial, SOLVER, rng)?;
    let runs = Runs::new(SOLVER, UNATTACKED, 0.0, 0.05)?;
    let last = Repeats::of(&runs, 256, 1, rng)?.mean(|errors| errors.last);
    trial.expect("no noise: error of the last iterate at K=256", last, AtMost, 1.0 / 256.0);

    let mut by_sigma = Vec::new();
    for (sigma, step, rounds) in [(0.5, 0.02, 2000), (1.0, 0.005, 4000), (2.0, 0.02, 2000)] {
        let runs = Runs::new(trial.pick(SOLVER, "br-fedbim"), ATTACKED, sigma, step)?;
        let floor = Repeats::of(&runs, rounds, 5, rng)?.floor();
        let what = format!("floor over 9τ²σ² at σ={sigma}, η={step}");
        trial.expect(&what, floor.divided_by(unit_floor * sigma * sigma), Within(0.1), 1.0);
        by_sigma.push((sigma, floor));
    }

    let by_rounds = slope_in_rounds(SOLVER, UNATTACKED, 2.0, &HORIZONS, rng)?;
    let by_clients = Estimate::slope_over([(4, 40), (16, 10), (64, 6)], |(n, count)| {
        let step = 0.125 * (trial.pick(n, 64) as f64 / 4096.0).sqrt();
        let runs = Runs::new(SOLVER, (n, 0), 4.0, step)?;
        Ok((n as f64, Repeats::of(&runs, 4096, count, rng)?.output_error()))
    })?;
    trial.expect("slope of the floor in σ", Estimate::slope(&by_sigma), Within(0.1), 2.0);
    trial.expect("slope of the error in K", by_rounds, Within(0.1), -0.5);
    // A round takes a fixed number of samples.
    trial.expect("slope of the samples in ε", by_rounds.inverse(), Within(0.25), -2.0);
    trial.expect("slope of the error in n", by_clients, Within(0.1), -0.5);
    Ok(())
}
