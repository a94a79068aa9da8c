//! A claim, and one run of its computation.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::finding::{Observed, Relation};
use super::outcome::{Evidence, Outcome, Verdict, Witness};
use crate::rational::{Row, to_floats, whole};

/// An error ends a claim's computation, and only its message is kept.
pub(crate) type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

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
    pub(crate) run: fn(&mut Trial) -> Fallible,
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
        self.outcome(seed, false, self.run)
    }

    /// Runs the same computation with one deliberate mistake, so that it should not pass.
    pub fn control(&self, seed: u64) -> Outcome {
        self.outcome(seed, true, self.run)
    }

    pub(crate) fn outcome(
        &self,
        seed: u64,
        is_control: bool,
        run: impl FnOnce(&mut Trial) -> Fallible,
    ) -> Outcome {
        let Self { verdict, evidence, .. } = *self;
        let empty = Outcome { verdict, evidence, findings: Vec::new(), witness: None, error: None };
        let mut trial = Trial { seed, is_control, outcome: empty.clone() };
        match run(&mut trial) {
            Ok(()) => trial.outcome,
            Err(error) => Outcome { error: Some(error.to_string()), ..empty },
        }
    }
}

/// One run of a claim: the check itself, or its negative control. It collects the findings.
pub(crate) struct Trial {
    pub(crate) seed: u64,
    is_control: bool,
    outcome: Outcome,
}

impl Trial {
    /// `right` in the check and `wrong` in the control.
    pub(crate) fn pick<T>(&self, right: T, wrong: T) -> T {
        if self.is_control { wrong } else { right }
    }

    /// The same draws in the check and in the control.
    pub(crate) fn rng(&self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.seed)
    }

    /// Adds a finding. The run goes on whether it passes or not.
    pub(crate) fn expect<P>(
        &mut self,
        what: &str,
        observed: impl Observed<P>,
        relation: Relation,
        predicted: P,
    ) {
        self.outcome.findings.push(observed.finding(what, relation, predicted));
    }

    /// Sums up one exact comparison for each of many cases: the number that fail has to be 0.
    pub(crate) fn no_exceptions(&mut self, failure: &str, passes: &[bool]) {
        let failures = passes.iter().filter(|&&passes| !passes).count();
        let what = format!("of {} cases, those in which {failure}", passes.len());
        self.expect(&what, &whole(failures), Relation::Equal, &whole(0));
    }

    /// Names the input on which the statement fails, or on which its bound is attained.
    pub(crate) fn witness(&mut self, description: &str) {
        self.outcome.witness = Some(Witness { description: description.into(), rows: None });
    }

    /// As [`witness`](Self::witness), for an input of a rule.
    pub(crate) fn witness_rows(&mut self, description: &str, rows: &[Row]) {
        let rows = Some(to_floats(rows));
        self.outcome.witness = Some(Witness { description: description.into(), rows });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::all;

    fn outcome(run: fn(&mut Trial) -> Fallible) -> Outcome {
        Claim { run, ..all()[0] }.check(0)
    }

    fn at_most_one(trial: &mut Trial, values: &[f64]) -> Fallible {
        values.iter().for_each(|&value| trial.expect("value", value, Relation::AtMost, 1.0));
        Ok(())
    }

    #[test]
    fn an_outcome_passes_only_with_findings_that_all_pass() {
        assert!(outcome(|trial| at_most_one(trial, &[0.5])).passed());
        assert!(!outcome(|trial| at_most_one(trial, &[0.5, 2.0])).passed());
        assert!(!outcome(|_| Ok(())).passed());
    }

    #[test]
    fn an_error_reads_as_not_passed_with_its_message() {
        let failed = outcome(|trial| at_most_one(trial, &[0.5]).and(Err("diverged".into())));
        assert_eq!((failed.passed(), failed.error()), (false, Some("diverged")));
    }
}
