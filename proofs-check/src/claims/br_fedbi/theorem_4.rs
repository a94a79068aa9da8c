use super::planned_runs::within_bound;
use crate::claims::helpers::rate_experiments::{ATTACKED, Repeats, UNATTACKED, without_noise};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::Runs;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-4",
    title: "BR-FedBiP: ε^−1.5 samples",
    statement: "With any κ-robust rule and under any attack, with b = √b' and p = b/(b+b'), the \
        output of BR-FedBiP has E‖∇Φ‖² = O(1/K) + O(κζ² + (κ + 1/(n−f))σ²/b'), so above the floor \
        it needs O(ε^−1.5) samples. The paper's floor has κσ², which is higher. It assumes what \
        `theorem-2` does, Assumption 7, and a large batch in the first round. The printed proof \
        rests on Lemmas 18 and 19, and its step conditions (151) and (155) contradict each other; \
        this one has steps of its own.",
    method: "The error at planned steps against the bound, and the orders without noise, as for \
        `theorem-2`. On the symmetric instance with noise and the `far` attack on `cwtm`, at \
        longer steps: the floor is 9τ²σ²/b'. Without attackers, at b = √b' − 1 and K = 2b': the \
        slope of the counted samples in the error. That test is two-sided for this schedule only, \
        and does not mean that BR-FedBiP needs fewer samples than BR-FedBi at a given ε. Additive \
        noise cancels in PAGE's differences, so it is repeated with noise in the curvature of g.",
    negative_control: "The bound leaves out the noise and ζ, and with p = 1 every round takes the \
        large batch.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &["br_fedbip_converges", "br_fedbip_rate"],
    run,
};

/// √b', and how many runs each gets.
const BATCHES: [(u32, usize); 4] = [(8, 48), (16, 16), (32, 8), (64, 4)];

fn run(trial: &mut Trial) -> Fallible {
    let (rng, unit_floor) = (&mut trial.rng(), Runs::unit_floor(ATTACKED)?);
    within_bound(trial, "br-fedbip")?;
    without_noise(trial, "br-fedbip", rng)?;
    for (batch, refresh) in [(4, 25), (19, 400)] {
        let mut runs = Runs::new(&format!("br-fedbip(refresh={refresh})"), ATTACKED, 1.0, 0.02)?;
        runs.settings.batch = batch;
        let floor = Repeats::of(&runs, 4000, 12, rng)?.floor();
        let what = format!("floor over 9τ²σ²/b' at b'={refresh}");
        trial.expect(&what, floor.divided_by(unit_floor / f64::from(refresh)), Within(0.15), 1.0);
    }

    for (what, noise) in
        [("slope of the samples in ε", 0.0), ("the same with noisy curvature", 1.0)]
    {
        let by_samples = Estimate::slope_over(BATCHES, |(root, count)| {
            // The batch sizes b and b'.
            let (small, large) = (f64::from(root - 1), f64::from(root * root));
            let p = small / (small + large);
            let step = 0.1 / (1.0 + ((1.0 - p) / (p * small)).sqrt());
            let solver = format!("br-fedbip(refresh={large},p={})", trial.pick(p, 1.0));
            let mut runs = Runs::new(&solver, UNATTACKED, 2.0, step)?;
            (runs.settings.batch, runs.instance.curvature_noise) = (small as usize, noise);
            let repeats = Repeats::of(&runs, 2 * large as u64, count, rng)?;
            Ok((repeats.mean(|errors| errors.samples).value, repeats.output_error()))
        })?;
        trial.expect(what, by_samples.inverse(), Within(0.15), -1.5);
    }
    Ok(())
}
