//! Claims about the BR-FedBi paper's lower bound on the error of every algorithm, and about how
//! near BR-FedBi comes to it under Assumption 8.

mod breakdown_point;
mod corollary_1;
mod dissimilar_floor;
mod lemma_1;
mod lemma_2;
mod lemma_3;
mod theorem_1;

#[cfg(test)]
mod properties;

use super::types::Claim;

pub(super) const CLAIMS: &[Claim] = &[
    lemma_1::CLAIM,
    lemma_2::CLAIM,
    lemma_3::CLAIM,
    theorem_1::CLAIM,
    corollary_1::CLAIM,
    breakdown_point::CLAIM,
    dissimilar_floor::CLAIM,
];
