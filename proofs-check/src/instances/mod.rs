//! Bilevel problems whose hypergradient is known exactly, so that a solver's error can be measured.
//!
//! ```
//! use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound};
//!
//! let instance = LowerBound::new(Form::Symmetric, 25, 7, Heterogeneity::new(1.0, 1.0))?;
//! assert!((instance.bound() - 28.0 / 11.0).abs() < 1e-12);
//! let limit = instance.solve("br-fedbi".parse()?, &"cwtm".parse()?)?;
//! assert!((limit.error / instance.bound() - 1.0).abs() < 1e-9);
//! # Ok::<(), byzopt_fed::Error>(())
//! ```

mod constants;
mod heterogeneity;
mod lower_bound;
mod noisy_runs;
pub(crate) mod oracle;
mod problem;
mod quadratic;
mod scenario;

pub use heterogeneity::Heterogeneity;
pub use lower_bound::{Form, LowerBound};
pub use noisy_runs::trimmed_noise_bias;
pub use problem::{Errors, Limit, Problem};
pub use quadratic::Quadratic;
pub use scenario::Scenario;

// For the figures, which draw what the claims check. It may change in any release.
#[doc(hidden)]
pub use noisy_runs::Runs;
