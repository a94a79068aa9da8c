use super::{gm, krum};
use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-arc",
    title: "arc turns κ into κ+2f/(n−2f)",
    statement: "Shortening the ⌊2f(n−f)/n⌋ longest rows to the length of the next, followed by a \
        (δ,κ)-robust rule, is robust with the coefficient κ + 2f/(n−2f).",
    method: "The search of `kappa-krum`, in front of `cwtm`, `krum` and `gm`.",
    negative_control: "The rule's own κ, as if clipping cost nothing.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["arc_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let mut check = |rule: &str, inner: fn(Counts) -> f64| {
        search(trial, rule, None, |counts| inner(counts) + 2.0 * counts.least_kappa(), inner)
    };
    check("arc+cwtm", Counts::least_kappa)?;
    check("arc+krum", |counts| krum::kappa(counts, 0.0))?;
    check("arc+gm", gm::kappa)
}
