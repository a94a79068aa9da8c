use super::planned_runs::within_bound;
use crate::claims::helpers::rate_experiments::{
    ATTACKED, HORIZONS, Repeats, UNATTACKED, slope_in_rounds, without_noise,
};
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::Runs;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-3",
    title: "BR-FedBiM: 1/√K, and no σ² in the floor",
    statement: "With any κ-robust rule and under any attack, with 1 − β = 1/√K and steps of that \
        order, the output of BR-FedBiM has E‖∇Φ‖² = O(1/√K) + O(κζ²). A fixed β only shrinks the \
        noise in the bound, by (1−β)/(1+β). It assumes what `theorem-2` does, that the honest \
        clients' directions are Lipschitz, and momentum that starts at zero. The steps must be of \
        that order, not just below it. The printed proof rests on Lemma 14; this one does not.",
    method: "The error at planned steps against the bound, and the orders without noise, as for \
        `theorem-2`. On the symmetric instance with noise and the `far` attack on `cwtm`, at \
        longer steps: the floor at fixed β, and the slope in K at η = 0.5/√K and β = √(1 − 24η), \
        which is tested from above, while BR-FedBi stays on its floor. Without attackers: the \
        slope in K.",
    negative_control: "The bound leaves out the noise and ζ, and the attacked runs have no momentum.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &["br_fedbim_converges", "br_fedbim_rate"],
    run,
};

const SOLVER: &str = "br-fedbim";

fn run(trial: &mut Trial) -> Fallible {
    let (rng, unit_floor) = (&mut trial.rng(), Runs::unit_floor(ATTACKED)?);
    within_bound(trial, SOLVER)?;
    without_noise(trial, SOLVER, rng)?;
    let solver = trial.pick(SOLVER, "br-fedbi");
    for (beta, rounds, count) in [(0.5, 2000, 6), (0.9, 5000, 10)] {
        let runs = Runs::new(solver, ATTACKED, 1.0, f64::min(0.02, (1.0 - beta) / 20.0))?;
        let floor = Repeats::of(&runs.momentum(beta), rounds, count, rng)?.floor();
        let what = format!("floor over 9τ²σ²(1−β)/(1+β) at β={beta}");
        let predicted = unit_floor * (1.0 - beta) / (1.0 + beta);
        trial.expect(&what, floor.divided_by(predicted), Within(0.1), 1.0);
    }

    let horizons = [(256, 16), (1024, 6), (4096, 4)];
    let attacked = slope_in_rounds(solver, ATTACKED, 1.0, &horizons, rng)?;
    let without_momentum = slope_in_rounds("br-fedbi", ATTACKED, 1.0, &horizons, rng)?;
    let unattacked = slope_in_rounds(SOLVER, UNATTACKED, 2.0, &HORIZONS, rng)?;
    trial.expect("under attack: slope of the error in K", attacked, AtMost, -0.4);
    trial.expect("the same without momentum", without_momentum, Within(0.1), 0.0);
    trial.expect("no attack: slope of the error in K", unattacked, Within(0.1), -0.5);
    Ok(())
}
