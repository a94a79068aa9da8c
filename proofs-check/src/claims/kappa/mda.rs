use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-mda",
    title: "mda has κ ≤ (√(f/(n−2f))+f√(2/(n−f)))²",
    statement: "The mean of the n−f rows with the least diameter is (δ,κ)-robust with \
        κ = (√(f/(n−2f)) + f√(2/(n−f)))².",
    method: "The search of `kappa-krum`.",
    negative_control: "The sum of the two terms' squares in place of the square of their sum.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["mda_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let width = |counts: Counts| 2.0 * counts.f.powi(2) / counts.honest;
    let kappa = |counts: Counts| (counts.least_kappa().sqrt() + width(counts).sqrt()).powi(2);
    search(trial, "mda", None, kappa, |counts| counts.least_kappa() + width(counts))
}
