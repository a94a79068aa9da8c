use crate::claims::helpers::kappa_search::{Counts, search_at};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-bulyan",
    title: "bulyan has a κ, whichever rows Krum picks",
    statement: "With h = n−f, k = n−4f, j = ⌈n/2⌉−2f and b = min(f,k), Bulyan is (δ,κ)-robust with \
        √κ = 2√(f/k) + (b/k)(2√((h−j)/j) + √(h/(f+b))). So is its second stage on any n−2f rows.",
    method: "The search of `kappa-krum`, at (n,f) = (7,1), (10,1) and (11,2).",
    negative_control: "κ without its second term, which is for the attackers that are kept.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["bulyan_robust", "bulyan_robust_for_any_picks"],
    run,
};

fn honest_term(Counts { n, f, .. }: Counts) -> f64 {
    2.0 * (f / (n - 4.0 * f)).sqrt()
}

fn hostile_term(Counts { n, f, honest, .. }: Counts) -> f64 {
    let (kept, beside_median) = (n - 4.0 * f, (n / 2.0).ceil() - 2.0 * f);
    let hostile = f.min(kept);
    hostile / kept * (2.0 * (honest / beside_median - 1.0).sqrt() + (honest / (f + hostile)).sqrt())
}

fn run(trial: &mut Trial) -> Fallible {
    let kappa = |counts| (honest_term(counts) + hostile_term(counts)).powi(2);
    let too_small = |counts| honest_term(counts).powi(2);
    search_at(&[(7, 1), (10, 1), (11, 2)], trial, "bulyan", None, kappa, too_small)
}
