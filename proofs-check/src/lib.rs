//! Checks of the theory of Byzantine-robust federated bilevel optimization.
//!
//! - [`claims`] gives statements of the two papers a verdict, with the computation behind it.
//! - [`convergence`] turns a problem's constants into step sizes and a certified error.
//! - [`falsify`] searches for inputs on which a rule, your own included, breaks a κ.
//! - [`instances`] holds problems whose hypergradient is known exactly, and the lower bound.

pub mod claims;
pub mod convergence;
pub mod falsify;
pub mod instances;
mod number_format;
mod rational;
