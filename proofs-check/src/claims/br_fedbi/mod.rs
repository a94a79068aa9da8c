//! Claims about the rates of BR-FedBi and its two variants, and the lemmas behind them.

mod lemma_13;
mod lemma_14;
mod lemma_18;
mod lemma_19;
mod lemma_9;
mod minimax;
mod planned_runs;
mod residual;
mod theorem_2;
mod theorem_2_speed_up;
mod theorem_3;
mod theorem_4;

use super::types::Claim;

pub(super) const CLAIMS: &[Claim] = &[
    theorem_2::CLAIM,
    theorem_2_speed_up::CLAIM,
    theorem_3::CLAIM,
    theorem_4::CLAIM,
    minimax::CLAIM,
    residual::CLAIM,
    lemma_9::CLAIM,
    lemma_13::CLAIM,
    lemma_14::CLAIM,
    lemma_18::CLAIM,
    lemma_19::CLAIM,
];
