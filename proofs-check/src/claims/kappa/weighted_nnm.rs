use super::weighted_gm;
use crate::claims::helpers::weighted_search::{odds, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-weighted-nnm",
    title: "Weighted nnm turns κ into 8ω(κ+1)/(1−ω)",
    statement: "In the terms of `kappa-weighted-cwtm`, let each row become the weighted mean of \
        the mass 1−ω nearest to it, and keep its weight. A weighted rule with a κ then has the \
        coefficient 8ω(κ+1)/(1−ω).",
    method: "The search of `kappa-weighted-cwtm`, in front of `cwtm` and `gm`.",
    negative_control: "The coefficient without its factor 8.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["weighted_nnm_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let mut check = |rule: &str, inner: fn(f64) -> f64| {
        let eighth = |omega: f64| omega * (inner(omega) + 1.0) / (1.0 - omega);
        search(trial, rule, |omega| 8.0 * eighth(omega), eighth)
    };
    check("nnm+cwtm", odds)?;
    check("nnm+gm", weighted_gm::kappa)
}
