use num_rational::BigRational;

use crate::claims::helpers::trimming::Trimming;
use crate::claims::types::{Claim, Evidence, Verdict};
use crate::rational::fraction;

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-cwmed",
    title: "cwmed has κ = q/(n−f−q), tight",
    statement: "The coordinate-wise median is (δ,κ)-robust with κ = q/(n−f−q), where \
        q = ⌊(n−1)/2⌋, and with no smaller κ. That is (n−1)/(n+1−2f) for odd n, and \
        (n−2)/(n+2−2f) for even n, where the median is the midpoint of the middle two values.",
    method: "As for `kappa-cwtm`, with q rows at 0 and the others at 1.",
    negative_control: "The formula for even n at odd n too.",
    verdict: Verdict::Holds,
    evidence: Evidence::Exact,
    theorems: &["cwmed_robust", "cwmed_tight", "cwmed_kappa_by_parity"],
    run: |trial| trial.pick(CWMED, Trimming { kappa: for_even_n, ..CWMED }).check(trial),
};

pub(super) const CWMED: Trimming = Trimming {
    rule: "cwmed",
    trimmed: |n, _| (n - 1) / 2,
    kappa: |n, f| if n % 2 == 1 { fraction(n - 1, n + 1 - 2 * f) } else { for_even_n(n, f) },
};

fn for_even_n(n: usize, f: usize) -> BigRational {
    fraction(n - 2, n + 2 - 2 * f)
}
