//! The recursions for y and z in BR-FedBiP.

use super::contraction::refute;
use super::{Claim, lemma_14};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-19",
    title: "One step of BR-FedBiP contracts y and z",
    statement: "This is Lemma 14 with the PAGE estimate in place of the momentum, once the squares \
        missing from its left sides are restored. It fails as printed for the same two reasons. The \
        statement of Theorem 4 survives.",
    method: "As for `lemma-14`, with BR-FedBiP.",
    run: |trial| refute("br-fedbip", trial),
    ..lemma_14::CLAIM
};
