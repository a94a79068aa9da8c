//! Checks of the theory of Byzantine-robust federated bilevel optimization.
//!
//! - [`instances`] holds problems whose hypergradient is known exactly, and the lower bound.

pub mod instances;
