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
    /// The inequality is proved for the mean of the squared error over the rule's random draws, on
    /// rows that were fixed before the draw. One call may exceed it.
    #[non_exhaustive]
    InExpectation {
        /// The robustness coefficient.
        kappa: f64,
        /// Where the constant comes from.
        source: &'static str,
    },
    /// The inequality is proved for those sets S that hold the row which the rule was told to trust.
    #[non_exhaustive]
    Conditional {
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

    /// The coefficient that every call meets on every set, if there is one.
    pub fn kappa(&self) -> Option<f64> {
        self.stated_kappa().filter(|_| matches!(self, Self::AtMost { .. }))
    }

    /// The coefficient, even if it holds only in expectation or under a condition.
    pub fn stated_kappa(&self) -> Option<f64> {
        self.statement().map(|(kappa, _)| kappa)
    }

    /// Where the stated coefficient comes from, if there is one.
    pub fn source(&self) -> Option<&'static str> {
        self.statement().map(|(_, source)| source)
    }

    /// A guarantee of the same kind with a coefficient derived from this one's; unknown if it has
    /// none.
    pub(crate) fn derive(self, change: impl Fn(f64) -> f64, source: &'static str) -> Self {
        match self {
            Self::AtMost { kappa, .. } => Self::AtMost { kappa: change(kappa), source },
            Self::InExpectation { kappa, .. } => {
                Self::InExpectation { kappa: change(kappa), source }
            }
            Self::Conditional { kappa, .. } => Self::Conditional { kappa: change(kappa), source },
            Self::NotRobust | Self::Unknown => Self::Unknown,
        }
    }

    fn statement(&self) -> Option<(f64, &'static str)> {
        match *self {
            Self::AtMost { kappa, source }
            | Self::InExpectation { kappa, source }
            | Self::Conditional { kappa, source } => Some((kappa, source)),
            Self::NotRobust | Self::Unknown => None,
        }
    }
}

/// Writes the kind of guarantee: `at-most`, `in-expectation`, `conditional`, `none` or `unknown`.
impl fmt::Display for Guarantee {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::AtMost { .. } => "at-most",
            Self::InExpectation { .. } => "in-expectation",
            Self::Conditional { .. } => "conditional",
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
