//! Claims about the analysis in the appendix of "Anarchic federated bilevel optimization".

mod lemma_2;
mod lemma_7;
mod rate;
mod stale_step;

use super::types::Claim;

pub(super) const CLAIMS: &[Claim] =
    &[lemma_7::CLAIM, lemma_2::CLAIM, stale_step::CLAIM, rate::CLAIM];
