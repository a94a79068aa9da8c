use crate::claims::helpers::rate_experiments::{ATTACKED, Repeats, UNATTACKED, without_noise};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::Runs;

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-4",
    title: "BR-FedBiP: ε^−1.5 samples",
    statement: "With b < √b' and p = b/(b+b'), the output of BR-FedBiP has E‖∇Φ‖² = O(1/K) + \
        O(σ²/b') + O(κ(ζ_f² + ζ_g² + σ²)), so above the floor it needs O(ε^−1.5) samples. The printed \
        proof uses Lemmas 18 and 19, which fail as printed, but the statement's predictions are \
        observed. The noise floor seen is σ²/b', lower than the theorem's. The exponent does not \
        mean that BR-FedBiP needs fewer samples than BR-FedBi at a given ε.",
    method: "On the symmetric instance. Without noise, as for `theorem-2`. With noise and the `far` \
        attack on `cwtm`: the floor is 9τ²σ²/b'. Without attackers, at b = √b' − 1, K = 2b' and the \
        theorem's step: the slope of the counted samples in the error. That test is two-sided for \
        this schedule only. Additive noise cancels in PAGE's differences, so it is repeated with \
        noise in the curvature of g.",
    negative_control: "p = 1, so that every round takes the large batch.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

/// √b', and how many runs each gets.
const BATCHES: [(u32, usize); 4] = [(8, 48), (16, 16), (32, 8), (64, 4)];

fn run(trial: &mut Trial) -> Fallible {
    let (rng, unit_floor) = (&mut trial.rng(), Runs::unit_floor(ATTACKED)?);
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
