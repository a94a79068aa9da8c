use super::cwmed::CWMED;
use super::cwtm::CWTM;
use crate::claims::helpers::trimming::Trimming;
use crate::claims::types::{Claim, Equal, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-strict",
    title: "κ > δ/(1−2δ), strictly",
    statement: "After Definition 2 the paper says that κ > δ/(1−2δ) for every rule. As printed \
        this fails, because `cwtm` has exactly that κ. With ≥ it is true (`kappa-lower-bound`).",
    method: "On the inputs and subsets of `kappa-cwtm`, the ratio of `cwtm` is never above \
        δ/(1−2δ), and on its witness the two are equal.",
    negative_control: "`cwmed` in place of `cwtm`.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &["kappa_lower_bound_not_strict", "cwtm_robust"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let optimal = Trimming { kappa: CWTM.kappa, ..trial.pick(CWTM, CWMED) };
    let (n, f) = (9, 2);
    let (rows, ratio) = optimal.extreme(n, f)?;
    let what = format!("ratio on the rule's worst input, n={n}, f={f}");
    trial.expect(&what, ratio, Equal, &(optimal.kappa)(n, f));
    trial.witness_rows(&format!("the worst input of {}, f={f}", optimal.rule), &rows);
    optimal.upper_bounds(trial)
}
