use crate::claims::helpers::trimming::Trimming;
use crate::claims::types::{Claim, Evidence, Verdict};
use crate::rational::fraction;

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-cwtm",
    title: "cwtm has κ = f/(n−2f), tight",
    statement: "The coordinate-wise trimmed mean is (δ,κ)-robust with κ = f/(n−2f), and with no \
        smaller κ.",
    method: "For every n up to 30 and every f from 1, f rows at 0 and the others at 1 have exactly \
        this ratio. At five sizes up to n=7, no subset exceeds it, in any column over a grid of \
        five values or in random rows of length 3.",
    negative_control: "f/(n−f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Exact,
    theorems: &["cwtm_robust", "cwtm_optimal"],
    run: |trial| {
        trial.pick(CWTM, Trimming { kappa: |n, f| fraction(f, n - f), ..CWTM }).check(trial)
    },
};

pub(super) const CWTM: Trimming =
    Trimming { rule: "cwtm", trimmed: |_, f| f, kappa: |n, f| fraction(f, n - 2 * f) };
