use super::planned_runs::within_bound;
use crate::claims::helpers::rate_experiments::{ATTACKED, Repeats, UNATTACKED, without_noise};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::Runs;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-2",
    title: "BR-FedBi: 1/K, with a floor that includes σ²",
    statement: "With any κ-robust rule, under any attack and with constant steps, the output of \
        BR-FedBi has E‖∇Φ‖² = O(1/K) + O(κζ² + (κ + 1/(n−f))σ²), with explicit steps and \
        constants. For f ≥ 1, where κ ≥ 1/(n−f), that implies the paper's bound. It assumes \
        H1 to H6, which follow on paper from Assumptions 1, 2 and 4, and noise that is unbiased \
        and independent between clients and rounds. Assumptions 5 and 6 are not needed. The \
        paper's rate at f = 0 is `theorem-2-speed-up`.",
    method: "The error at planned steps against the bound, on the symmetric instance and on random \
        quadratics, with and without noise. Longer steps show that the orders are attained. \
        Without noise: the slope in K, and the floor's slopes in κ, ζ_f and ζ_g; on random \
        quadratics the floor is only bounded from above. With noise and the `far` attack on \
        `cwtm`: the floor is 9τ²σ² at either of two steps, where τ is the expected mean of the 11 \
        largest of 18 standard normals.",
    negative_control: "The bound leaves out the noise and ζ, and the floor is measured with momentum.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &["br_fedbi_converges", "br_fedbi_converges_with_noise", "br_fedbi_rate"],
    run,
};

const SOLVER: &str = "br-fedbi";

fn run(trial: &mut Trial) -> Fallible {
    let (rng, unit_floor) = (&mut trial.rng(), Runs::unit_floor(ATTACKED)?);
    within_bound(trial, SOLVER)?;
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
    trial.expect("slope of the floor in σ", Estimate::slope(&by_sigma), Within(0.1), 2.0);
    Ok(())
}
