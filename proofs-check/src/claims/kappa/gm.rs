use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-gm",
    title: "gm has κ ≤ n/(n−2f)",
    statement: "The geometric median is (δ,κ)-robust with κ = n/(n−2f). Computed to the residual \
        ρ = 10⁻⁷·(n−2f), as `gm` is, it has κ = (n+ρ)/(n−2f−ρ).",
    method: "The search of `kappa-krum`.",
    negative_control: "(n−f)/(n−2f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["gm_robust", "exact_gm_robust", "gm_achieved", "gm_exists"],
    run: |trial| search(trial, "gm", None, kappa, |counts| counts.honest / counts.margin),
};

pub(super) fn kappa(Counts { n, margin, .. }: Counts) -> f64 {
    let residual = 1e-7 * margin;
    (n + residual) / (margin - residual)
}
