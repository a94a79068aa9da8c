use crate::claims::helpers::kappa_search::{Counts, ROUNDING_ALLOWANCE, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-monna",
    title: "monna has κ ≤ 4f if its pivot is honest",
    statement: "The mean of the n−f rows nearest to a pivot meets the inequality with κ = 4f on \
        every set of n−f rows that holds the pivot.",
    method: "The search of `kappa-krum`, with the pivot kept among the honest rows. The pivot is \
        row 0 or row 3.",
    negative_control: "4f/(n−f), the bound for a pivot at the honest mean, in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["monna_robust_if_pivot_honest"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    // At n = 2f + 1 it is attained: f honest rows at 0, the pivot at 1, and attackers up to 2.
    let kappa = |counts: Counts| ROUNDING_ALLOWANCE * 4.0 * counts.f;
    let too_small = |counts: Counts| kappa(counts) / counts.honest;
    search(trial, "monna", Some(0), kappa, too_small)?;
    search(trial, "monna(pivot=3)", Some(3), kappa, too_small)
}
