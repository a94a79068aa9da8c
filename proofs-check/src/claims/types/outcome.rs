//! What came of running a claim.

use std::fmt;

use super::finding::Finding;

/// Whether a statement is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is true as stated.
    Holds,
    /// It is true once its construction or its conditions are corrected.
    HoldsRepaired,
    /// It has a counterexample.
    Refuted,
}

/// Writes `holds`, `holds-repaired` or `refuted`.
impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Holds => "holds",
            Self::HoldsRepaired => "holds-repaired",
            Self::Refuted => "refuted",
        })
    }
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// Rational arithmetic, without rounding, on the cases that the claim's method names.
    Exact,
    /// Floating-point runs, searches or random draws.
    Sampled,
}

/// Writes `exact` or `sampled`.
impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Exact => "exact",
            Self::Sampled => "sampled",
        })
    }
}

/// The input on which a statement fails, or on which its bound is attained.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    description: String,
    rows: Option<Vec<Vec<f64>>>,
}

impl Witness {
    pub(crate) fn new(description: impl Into<String>) -> Self {
        Self { description: description.into(), rows: None }
    }

    pub(crate) fn with_rows(self, rows: Vec<Vec<f64>>) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// The input in words, with its parameters.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The rows, if it is an input of an aggregation rule.
    pub fn rows(&self) -> Option<&[Vec<f64>]> {
        self.rows.as_deref()
    }
}

/// What a claim's computation saw.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Observations {
    pub(crate) findings: Vec<Finding>,
    pub(crate) witness: Option<Witness>,
}

impl From<Vec<Finding>> for Observations {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, witness: None }
    }
}

/// The result of [`Claim::check`](crate::claims::Claim::check) or of its control.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub(super) verdict: Verdict,
    pub(super) evidence: Evidence,
    pub(super) observations: Observations,
    pub(super) error: Option<String>,
}

impl Outcome {
    /// The claim's verdict. It stands only if [`passed`](Self::passed).
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// What the verdict rests on.
    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    /// Whether the computation bears the verdict out: there are findings, and all of them passed.
    pub fn passed(&self) -> bool {
        !self.findings().is_empty() && self.findings().iter().all(Finding::passed)
    }

    /// Each prediction beside what was observed.
    pub fn findings(&self) -> &[Finding] {
        &self.observations.findings
    }

    /// The counterexample, or the input that attains a bound.
    pub fn witness(&self) -> Option<&Witness> {
        self.observations.witness.as_ref()
    }

    /// Why the computation did not finish. There are no findings then.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}
