use crate::claims::helpers::aggregation_error::{HONEST, KAPPA, SquaredErrors, printed_bounds};
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-9",
    title: "BR-FedBi's aggregation error is O(κ(ζ²+σ²))",
    statement: "With h = (1−δ)n, E‖ξ_y‖² ≤ κζ_g² + κσ²(1 + 1/h), and for x and z twice that with \
        ρ²ζ_g² + ζ_f² and (1 + ρ²)σ². The statement's (1+δ)n is a slip for h. The lemma is loose: \
        1 − 1/h will do for 1 + 1/h.",
    method: "ξ is measured in runs on the symmetric instance with n=25, f=7, σ=1, ρ=1, `cwtm` and the \
        `far` attack, for ζ = 0 and 1.",
    negative_control: "κ is taken to be δ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let (rng, kappa) = (&mut trial.rng(), trial.pick(KAPPA, 0.28));
    for zeta in [0.0, 1.0] {
        let errors = SquaredErrors::on_instance("br-fedbi", zeta, (100, 16), rng)?;
        for (name, block, bound) in printed_bounds(zeta, 1.0) {
            let what = format!("E ξ_{name}² at ζ={zeta}");
            trial.expect(&what, errors.mean(block, 0), AtMost, kappa * bound);
        }
        let sharper = kappa * (zeta * zeta + 1.0 - 1.0 / HONEST);
        trial.expect("ξ_y against the sharper bound", errors.mean(1, 0), AtMost, sharper);
    }
    Ok(())
}
