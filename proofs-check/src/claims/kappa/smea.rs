use crate::claims::helpers::kappa_search::{Counts, ROUNDING_ALLOWANCE, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-smea",
    title: "smea has κ ≤ 4f/(n−2f)",
    statement: "The mean of the n−f rows whose covariance has the least top eigenvalue is \
        (δ,κ)-robust with κ = 4f/(n−2f).",
    method: "The search of `kappa-krum`.",
    negative_control: "3f/(n−2f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["smea_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let kappa = |counts: Counts| ROUNDING_ALLOWANCE * 4.0 * counts.least_kappa();
    search(trial, "smea", None, kappa, |counts| 3.0 * counts.least_kappa())
}
