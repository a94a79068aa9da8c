use crate::claims::helpers::weighted_search::{odds, search};
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-weighted-gm",
    title: "Weighted gm has κ ≤ 1/(1−2ω)",
    statement: "In the terms of `kappa-weighted-cwtm`, a point with the least weighted sum of \
        distances has κ = 1/(1−2ω). Computed to the residual ρ = 10⁻⁷·(1−2ω), as `gm` is, it has \
        κ = (1+ρ)/(1−2ω−ρ).",
    method: "The search of `kappa-weighted-cwtm`.",
    negative_control: "(1−ω)/(1−2ω) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["weighted_gm_robust", "exact_weighted_gm_robust", "weighted_gm_achieved"],
    run: |trial| search(trial, "gm", kappa, |omega| 1.0 + odds(omega)),
};

pub(super) fn kappa(omega: f64) -> f64 {
    let margin = 1.0 - 2.0 * omega;
    let residual = 1e-7 * margin;
    (1.0 + residual) / (margin - residual)
}
