//! Step sizes with a certified error, for `br-fedbi`, `br-fedbim` and `br-fedbip`.
//!
//! [`plan()`] turns a problem's [`Constants`] into settings, and [`bound()`] certifies settings of your
//! own. Both bound the mean of ‖∇Φ(xᵏ)‖² over the rounds k < K, whatever f of the n clients send.
//! [`residual_bound`] bounds the error at one point.
//!
//! ```
//! use byzopt_proofs::convergence::plan;
//! use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic};
//!
//! let problem = Quadratic::new(9, 2, 3, Heterogeneity::new(1.0, 1.0), 0)?;
//! let rule = "cwtm".parse()?;
//! let (settings, bound) = plan(&problem.constants()?, &rule, 9, 2, 500)?;
//! let errors = problem.measure(&rule, "alie".parse()?, &settings, 500)?;
//! assert!(errors.average <= bound.total);
//! # Ok::<(), byzopt_fed::Error>(())
//! ```
//!
//! A bound is only as good as its constants. They are exact for the [`instances`](crate::instances).
//! They are unknown for neural networks, and a network with ReLU has no finite `L_phi`.
//!
//! The theorems do not cover clients that stay silent, steps that change during a run, or rounding.
//! With noise they bound the expected error, and attackers must not know the batches or PAGE's coins
//! of later rounds. Both follow from the seed that each request carries.

mod bound;
mod constants;
mod formula;
mod kappa;
mod plan;
mod residual;

pub use bound::{Bound, bound};
pub use constants::Constants;
pub use plan::{plan, plan_for};
pub use residual::residual_bound;
