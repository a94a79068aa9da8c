//! Computations that several claims share. None of them imports a claim.

pub(super) mod aggregation_error;
pub(super) mod appendix_e;
pub(super) mod contraction;
pub(super) mod equal_rows;
pub(super) mod exact_ratio;
pub(super) mod kappa_search;
pub(super) mod lower_bound_checks;
pub(super) mod polynomial;
pub(super) mod rate_experiments;
pub(super) mod scalar_problem;
pub(super) mod statistics;
pub(super) mod trimming;
pub(super) mod weighted_search;

#[cfg(test)]
pub(super) mod strategies;
