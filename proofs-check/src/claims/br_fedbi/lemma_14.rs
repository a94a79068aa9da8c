use crate::claims::helpers::contraction::refute;
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-14",
    title: "One step of BR-FedBiM contracts y and z",
    statement: "The lemma bounds ‖y − y*‖² and ‖z − z*‖² after one round. Both parts fail as \
        printed in our text of the paper. Part 1 fails by a slip of one symbol: it has η/(μ_g·L_g) \
        where the restatement (222) has η/(μ_g + L_g). Part 2 is a real error, in both forms: it \
        lacks the term in ‖y − y*‖² that Lemma 10 has, and its bound can be negative. The \
        statement of Theorem 3 survives.",
    method: "One round of the solver runs on g = μy²/2 with β = ⅛, without noise or attackers. f \
        is the Huber form of g, which turns linear at |y| = 2 and so meets Assumption 1. Both \
        sides of each part are evaluated in rationals, part 2 with the coefficient of (222).",
    negative_control: "Part 1 takes the coefficient of (222), and part 2 starts at y = y*.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run: |trial| refute("br-fedbim", trial),
};
