//! What is proved about a rule.

use std::fmt;

use crate::error::{Error, require_majority};

/// What is known about a rule's robustness for given n and f.
///
/// A rule is (δ,κ)-robust, with δ = f/n, if for all rows and every set S of n − f of them
///
/// ‖output − μ_S‖² ≤ κ · V_S,
///
/// where μ_S is the mean of S and V_S the mean squared distance of its rows to μ_S.
/// [`SubsetCheck`](crate::SubsetCheck) gives the allowance for rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Guarantee {
    /// The inequality is proved with this κ.
    #[non_exhaustive]
    AtMost {
        /// The robustness coefficient.
        kappa: f64,
        /// Where the constant comes from.
        source: &'static str,
    },
    /// A counterexample defeats every κ.
    NotRobust,
    /// No κ is stated, and no counterexample either.
    Unknown,
}

impl Guarantee {
    /// The inequality is proved with `kappa`, as `source` shows.
    pub fn at_most(kappa: f64, source: &'static str) -> Self {
        Self::AtMost { kappa, source }
    }

    /// The coefficient, if there is one.
    pub fn kappa(&self) -> Option<f64> {
        match self {
            Self::AtMost { kappa, .. } => Some(*kappa),
            Self::NotRobust | Self::Unknown => None,
        }
    }

    /// Where the coefficient comes from, if there is one.
    pub fn source(&self) -> Option<&'static str> {
        match self {
            Self::AtMost { source, .. } => Some(source),
            Self::NotRobust | Self::Unknown => None,
        }
    }
}

/// Writes the kind of guarantee: `at-most`, `none` or `unknown`.
impl fmt::Display for Guarantee {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::AtMost { .. } => "at-most",
            Self::NotRobust => "none",
            Self::Unknown => "unknown",
        })
    }
}

/// The least κ that any rule can have: f/(n − 2f). `cwtm` attains it.
///
/// # Errors
///
/// If 2f ≥ n.
pub fn kappa_lower_bound(n: usize, f: usize) -> Result<f64, Error> {
    require_majority(n, f)?;
    Ok(f as f64 / (n - 2 * f) as f64)
}
