use crate::claims::helpers::contraction::refute;
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-19",
    title: "One step of BR-FedBiP contracts y and z",
    statement: "This is Lemma 14 with the PAGE estimate in place of the momentum, once the squares \
        missing from its left sides are restored. It fails as printed for the same two reasons: a \
        slip of one symbol in part 1, and the real error in the recursion of z. The statement of \
        Theorem 4 survives.",
    method: "As for `lemma-14`, with BR-FedBiP.",
    negative_control: "Part 1 takes the coefficient of (222), and part 2 starts at y = y*.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run: |trial| refute("br-fedbip", trial),
};
