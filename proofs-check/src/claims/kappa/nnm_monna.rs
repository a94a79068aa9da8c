use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-nnm-monna",
    title: "nnm+monna has κ ≤ 8f(4f+1)/(n−f) if its pivot is honest",
    statement: "Behind `nnm`, `monna` meets the inequality with κ = 8f(4f+1)/(n−f) on every set of \
        n−f rows that holds the pivot.",
    method: "The search of `kappa-monna`, with row 0 as the pivot.",
    negative_control: "f/(n−f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let kappa = |Counts { f, honest, .. }| 8.0 * f * (4.0 * f + 1.0) / honest;
    let too_small = |counts: Counts| counts.f / counts.honest;
    search(trial, "nnm+monna", Some(0), kappa, too_small)
}
