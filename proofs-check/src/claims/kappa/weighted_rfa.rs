use crate::claims::helpers::weighted_search::{odds, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-weighted-rfa",
    title: "Guarded rfa is robust with weights",
    statement: "In the terms of `kappa-weighted-cwtm`, RFA that starts at the weighted `cwtm`, and \
        takes no step that raises the weighted sum of distances, has κ = ((1+r)^1.5 + r^1.5)², \
        where r = ω/(1−2ω), for any number of steps and any smoothing.",
    method: "The search of `kappa-weighted-cwtm`, with the default settings and with 8 steps at \
        ν = 0.1.",
    negative_control: "r, the κ of the starting point, in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["weighted_rfa_robust"],
    run,
};

fn kappa(omega: f64) -> f64 {
    ((1.0 - omega).powf(1.5) + omega.powf(1.5)).powi(2) / (1.0 - 2.0 * omega).powi(3)
}

fn run(trial: &mut Trial) -> Fallible {
    search(trial, "rfa", kappa, odds)?;
    search(trial, "rfa(steps=8,nu=0.1)", kappa, odds)
}
