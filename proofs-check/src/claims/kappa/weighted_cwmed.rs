use crate::claims::helpers::weighted_search::{odds, search};
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-weighted-cwmed",
    title: "Weighted cwmed has κ ≤ 1/(1−2ω)",
    statement: "In the terms of `kappa-weighted-cwtm`, the weighted median of each column has \
        κ = 1/(1−2ω). Where the mass splits in half between two values, it is their midpoint.",
    method: "The search of `kappa-weighted-cwtm`.",
    negative_control: "(1−ω)/(1−2ω) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["weighted_cwmed_robust"],
    run: |trial| {
        search(trial, "cwmed", |omega| 1.0 / (1.0 - 2.0 * omega), |omega| 1.0 + odds(omega))
    },
};
