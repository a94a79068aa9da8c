use crate::claims::helpers::rate_experiments::{HORIZONS, Repeats, UNATTACKED, slope_in_rounds};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::Runs;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-2-speed-up",
    title: "BR-FedBi without attackers: 1/√(nK)",
    statement: "At f = 0 the output of BR-FedBi has E‖∇Φ‖² = O(σ/√(nK)) + O(1/K), so it needs \
        O(ε⁻²) samples. This part of Theorem 2 is only observed. With attackers, the floor hides it.",
    method: "On the symmetric instance: the slopes in K and n at η = 0.5/√K and 0.125√(n/K). These \
        tests are two-sided only because the schedule and the uniformly drawn output set the rate.",
    negative_control: "The step ignores n.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

const SOLVER: &str = "br-fedbi";

fn run(trial: &mut Trial) -> Fallible {
    let rng = &mut trial.rng();
    let by_rounds = slope_in_rounds(SOLVER, UNATTACKED, 2.0, &HORIZONS, rng)?;
    let by_clients = Estimate::slope_over([(4, 40), (16, 10), (64, 6)], |(n, count)| {
        let step = 0.125 * (trial.pick(n, 64) as f64 / 4096.0).sqrt();
        let runs = Runs::new(SOLVER, (n, 0), 4.0, step)?;
        Ok((n as f64, Repeats::of(&runs, 4096, count, rng)?.output_error()))
    })?;
    trial.expect("slope of the error in K", by_rounds, Within(0.1), -0.5);
    // A round takes a fixed number of samples.
    trial.expect("slope of the samples in ε", by_rounds.inverse(), Within(0.25), -2.0);
    trial.expect("slope of the error in n", by_clients, Within(0.1), -0.5);
    Ok(())
}
