//! The paper's strict lower bound on κ.

use byzopt::RuleSpec;

use super::rational::{fraction, to_float, whole};
use super::{Checked, Claim, Evidence, Finding, Observations, Relation, Trial, Verdict, Witness};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-strict",
    title: "κ > δ/(1−2δ), strictly",
    statement: "After Definition 2 the paper says that every rule has κ > δ/(1−2δ).",
    method: "The ratio of `cwtm` on f rows at 0 and n−f at 1 is computed in rationals.",
    negative_control: "`cwmed` in place of `cwtm`.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    run,
};

fn run(trial: Trial) -> Checked {
    let (n, f) = (9, 2);
    let rule: RuleSpec = trial.pick("cwtm", "cwmed").parse()?;
    let zeros = trial.pick(f, (n - 1) / 2);
    let rows: Vec<_> = (0..n).map(|i| vec![whole(usize::from(i >= zeros))]).collect();
    let mean = fraction(n - f - zeros, n - f);
    let ratio = (&rule.exact(&rows, f)?[0] - &mean).pow(2) / (&mean * (whole(1) - &mean));
    let finding = Finding::exact("ratio", &ratio, Relation::Equal, &fraction(f, n - 2 * f));
    let rows = rows.iter().map(|row| row.iter().map(to_float).collect()).collect();
    let witness = Witness::new(format!("{rule}, n={n}, f={f}")).with_rows(rows);
    Ok(Observations { findings: vec![finding], witness: Some(witness) })
}
