use super::{gm, krum};
use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-nnm",
    title: "nnm turns κ into 8f(κ+1)/(n−f)",
    statement: "Nearest-neighbour mixing followed by a (δ,κ)-robust rule is robust with the \
        coefficient 8f(κ+1)/(n−f).",
    method: "The search of `kappa-krum`, in front of `cwtm`, `krum` and `gm`.",
    negative_control: "The coefficient without its factor 8.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["nnm_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let mut check = |rule: &str, inner: fn(Counts) -> f64| {
        let eighth = |counts: Counts| counts.f * (inner(counts) + 1.0) / counts.honest;
        search(trial, rule, None, |counts| 8.0 * eighth(counts), eighth)
    };
    check("nnm+cwtm", Counts::least_kappa)?;
    check("nnm+krum", |counts| krum::kappa(counts, 0.0))?;
    check("nnm+gm", gm::kappa)
}
