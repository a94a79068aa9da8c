use crate::claims::helpers::aggregation_error::{BETA, KAPPA, SquaredErrors, printed_bounds};
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-13",
    title: "Momentum scales its σ² by (1−β)/(1+β)",
    statement: "In BR-FedBiM, E‖ξ‖² is at most three times the bound of Lemma 9, with σ² scaled by \
        (1−β)/(1+β). It needs the momentum to start at zero. The lemma is loose: \
        E‖ξ_y‖² ≤ κ(ζ_g + σ√((1−β)/(1+β)))².",
    method: "As for `lemma-9`, with β = 0.9, in the worst of the first 60 rounds.",
    negative_control: "No momentum. Its first message is also that of a momentum that starts at the \
        first gradient.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let (rng, share) = (&mut trial.rng(), (1.0 - BETA) / (1.0 + BETA));
    let solver = trial.pick("br-fedbim", "br-fedbi");
    for zeta in [0.0, 1.0] {
        let errors = SquaredErrors::on_instance(solver, zeta, (60, 100), rng)?;
        for (name, block, bound) in printed_bounds(zeta, share) {
            let what = format!("E ξ_{name}² at ζ={zeta}");
            trial.expect(&what, errors.worst_round(block), AtMost, 3.0 * KAPPA * bound);
        }
        let (error, sharper) = (errors.worst_round(1), KAPPA * (zeta + share.sqrt()).powi(2));
        trial.expect("ξ_y against the sharper bound", error, AtMost, sharper);
    }
    Ok(())
}
