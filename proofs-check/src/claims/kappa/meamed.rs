use crate::claims::helpers::kappa_search::{Counts, ROUNDING_ALLOWANCE, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-meamed",
    title: "meamed has κ ≤ 4f(1+κ′)/(n−f), with κ′ of cwmed",
    statement: "The coordinate-wise mean of the n−f values nearest the median is (δ,κ)-robust with \
        κ = 4f(1+κ′)/(n−f), where κ′ is that of `cwmed`.",
    method: "The search of `kappa-krum`, against the equal form 4f/⌈(n+1)/2−f⌉.",
    negative_control: "κ without its factor 4.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["meamed_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let quarter = |Counts { n, f, .. }| f / ((n + 1.0) / 2.0 - f).ceil();
    search(trial, "meamed", None, |counts| ROUNDING_ALLOWANCE * 4.0 * quarter(counts), quarter)
}
