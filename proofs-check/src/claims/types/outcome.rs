//! What came of running a claim.

use super::finding::Finding;

/// Whether a statement is true. It is written `holds`, `holds-repaired` or `refuted`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// It is true as stated.
    Holds,
    /// It is true once its construction or its conditions are corrected.
    HoldsRepaired,
    /// It has a counterexample.
    Refuted,
}

/// What a verdict rests on. It is written `exact` or `sampled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// Rational arithmetic, without rounding, on the cases that the claim's method names.
    Exact,
    /// Floating-point runs, searches or random draws.
    Sampled,
}

/// The input on which a statement fails, or on which its bound is attained.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    pub(super) description: String,
    pub(super) rows: Option<Vec<Vec<f64>>>,
}

impl Witness {
    /// The input in words, with its parameters.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The rows, if it is an input of an aggregation rule.
    pub fn rows(&self) -> Option<&[Vec<f64>]> {
        self.rows.as_deref()
    }
}

/// The result of [`Claim::check`](crate::claims::Claim::check) or of its control.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub(super) verdict: Verdict,
    pub(super) evidence: Evidence,
    pub(super) findings: Vec<Finding>,
    pub(super) witness: Option<Witness>,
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
        &self.findings
    }

    /// The counterexample, or the input that attains a bound.
    pub fn witness(&self) -> Option<&Witness> {
        self.witness.as_ref()
    }

    /// Why the computation did not finish. There are no findings then.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}
