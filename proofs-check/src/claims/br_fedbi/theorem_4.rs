//! The sample complexity and the floor of BR-FedBiP.

use rand_chacha::ChaCha8Rng;

use crate::claims::helpers::rate_experiments::{ATTACKED, Runs, unit_noise_floor, without_noise};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::*;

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

fn run(trial: Trial) -> Checked {
    let stream = &mut trial.rng();
    let mut findings = without_noise("br-fedbip", stream)?;
    for (batch, refresh) in [(4, 25), (19, 400)] {
        let mut runs = Runs::new(&format!("br-fedbip(refresh={refresh})"), ATTACKED, 1.0, 0.02)?;
        runs.settings.batch = batch;
        let floor =
            runs.repeat((4000, 12), stream)?.tail().over(unit_noise_floor()? / f64::from(refresh));
        let what = format!("floor over 9τ²σ²/b' at b'={refresh}");
        findings.push(floor.finding(what, Relation::Within(0.15), 1.0));
    }
    for (what, noise) in
        [("slope of the samples in ε", 0.0), ("the same with noisy curvature", 1.0)]
    {
        findings.push(sample_exponent(trial, noise, stream)?.finding(
            what,
            Relation::Within(0.15),
            -1.5,
        ));
    }
    Ok(findings.into())
}

fn sample_exponent(
    trial: Trial,
    curvature_noise: f64,
    stream: &mut ChaCha8Rng,
) -> Fallible<Estimate> {
    let mut by_samples = Vec::new();
    for (root, runs) in [(8, 48), (16, 16), (32, 8), (64, 4)] {
        let (small, large) = (f64::from(root - 1), f64::from(root * root));
        let p = small / (small + large);
        let step = 0.1 / (1.0 + ((1.0 - p) / (p * small)).sqrt());
        let solver = format!("br-fedbip(refresh={large},p={})", trial.pick(p, 1.0));
        let mut setup = Runs::new(&solver, (4, 0), 2.0, step)?;
        (setup.settings.batch, setup.instance.curvature_noise) = (small as usize, curvature_noise);
        let repeats = setup.repeat((2 * large as u64, runs), stream)?;
        by_samples.push((repeats.mean(|errors| errors.samples).value, repeats.average()));
    }
    Ok(Estimate::slope(&by_samples).inverse())
}
