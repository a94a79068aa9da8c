//! A claim, and one run of its computation.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::outcome::{Evidence, Observations, Outcome, Verdict};

/// An error ends a claim's computation, and only its message is kept.
pub(crate) type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// What a claim's computation returns.
pub(crate) type Checked = Fallible<Observations>;

/// A statement, the verdict on it, and the computation that has to bear the verdict out.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    pub(crate) statement: &'static str,
    pub(crate) method: &'static str,
    pub(crate) negative_control: &'static str,
    pub(crate) verdict: Verdict,
    pub(crate) evidence: Evidence,
    /// The theorems of `proofs-check/coq` that together prove the verdict, the main one first. It
    /// is empty unless they prove all of the statement. `tests/coq` has Coq confirm that each
    /// exists and rests on no axiom of ours.
    pub(crate) theorems: &'static [&'static str],
    pub(crate) run: fn(Trial) -> Checked,
}

impl Claim {
    /// The name that [`find`](crate::claims::find) takes, such as `lemma-3`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// A few words for a row of a table.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// What is claimed.
    pub fn statement(&self) -> &'static str {
        self.statement
    }

    /// How it is checked.
    pub fn method(&self) -> &'static str {
        self.method
    }

    /// What [`control`](Self::control) gets wrong on purpose.
    pub fn negative_control(&self) -> &'static str {
        self.negative_control
    }

    /// The verdict that the computation is to bear out.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// What the verdict rests on.
    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    /// The Coq theorems in `proofs-check/coq` that prove the verdict, the main one first. A claim
    /// without any rests on its computation alone.
    pub fn theorems(&self) -> &'static [&'static str] {
        self.theorems
    }

    /// Runs the computation. The same seed gives the same outcome.
    pub fn check(&self, seed: u64) -> Outcome {
        self.outcome(Trial { seed, is_control: false })
    }

    /// Runs the same computation with one deliberate mistake, so that it should not pass.
    pub fn control(&self, seed: u64) -> Outcome {
        self.outcome(Trial { seed, is_control: true })
    }

    fn outcome(&self, trial: Trial) -> Outcome {
        let (Self { verdict, evidence, .. }, result) = (*self, (self.run)(trial));
        let error = result.as_ref().err().map(ToString::to_string);
        Outcome { verdict, evidence, observations: result.unwrap_or_default(), error }
    }
}

/// One run of a claim: the check itself, or its negative control.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub(crate) seed: u64,
    is_control: bool,
}

impl Trial {
    /// `right` in the check and `wrong` in the control.
    pub(crate) fn pick<T>(self, right: T, wrong: T) -> T {
        if self.is_control { wrong } else { right }
    }

    /// The same draws in the check and in the control.
    pub(crate) fn rng(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::{Finding, Relation, all};

    fn outcome(run: fn(Trial) -> Checked) -> Outcome {
        Claim { run, ..all()[0] }.check(0)
    }

    fn at_most_one(observed: f64) -> Finding {
        Finding::new("value", observed, Relation::AtMost, 1.0)
    }

    #[test]
    fn an_outcome_passes_only_with_findings_that_all_pass() {
        assert!(outcome(|_| Ok(vec![at_most_one(0.5)].into())).passed());
        assert!(!outcome(|_| Ok(vec![at_most_one(0.5), at_most_one(2.0)].into())).passed());
        assert!(!outcome(|_| Ok(Vec::new().into())).passed());
    }

    #[test]
    fn an_error_reads_as_not_passed_with_its_message() {
        let failed = outcome(|_| Err("diverged".into()));
        assert_eq!((failed.passed(), failed.error()), (false, Some("diverged")));
    }
}
