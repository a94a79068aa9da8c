use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-caf",
    title: "caf has a κ, if each step checks its eigenvalue",
    statement: "With r = f/(n−2f) and t = 2.02(1+r), the covariance filter is (δ,κ)-robust with \
        κ = r(√(2t) + √(t+1))². A step may use any direction, and any value up to the variance \
        along it, if no eigenvalue is above both 1.01 times that value and the least Krum score \
        over n−2f. The library checks this in every step.",
    method: "The search of `kappa-krum`.",
    negative_control: "1.25f/(n−2f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["caf_robust"],
    run,
};

fn kappa(counts: Counts) -> f64 {
    let top = 1.01 * 2.0 * counts.honest / counts.margin;
    counts.least_kappa() * ((2.0 * top).sqrt() + (top + 1.0).sqrt()).powi(2)
}

fn run(trial: &mut Trial) -> Fallible {
    search(trial, "caf", None, kappa, |counts| 1.25 * counts.least_kappa())
}
