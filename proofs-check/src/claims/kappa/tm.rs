use byzopt::RuleSpec;
use num_rational::BigRational;

use crate::claims::helpers::exact_ratio::{Ratio, sizes};
use crate::claims::types::{AtLeast, Claim, Evidence, Fallible, Trial, Verdict};
use crate::rational::{Row, clusters, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-tm",
    title: "The paper's Trimmed Mean is robust",
    statement: "The paper counts its Trimmed Mean, which drops the f rows nearest to the mean and \
        the f farthest, among the robust rules. For f ≥ 2 it has no κ. The theorems assume a κ, \
        so they stand, and do not cover this rule.",
    method: "With m = n−2f, f honest rows stand at m and m of them at −f. One attacker stands at \
        (m+2)L and the others at 2L, which puts the mean at L. For every n up to 30 and every f \
        from 2, the ratio is at least L²/n⁴ at L = 10³, 10⁶ and 10¹², while the honest rows stay \
        the same.",
    negative_control: "`cwtm` in place of `tm`.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &["tm_not_robust"],
    run,
};

/// The rows, honest ones first, with their mean at `far`, and the ratio of `rule` on the honest.
pub(super) fn attack(
    rule: &RuleSpec,
    (n, f): (usize, usize),
    far: &BigRational,
) -> Fallible<(Vec<Row>, Ratio)> {
    let margin = n - 2 * f;
    let honest = [(f, whole(margin)), (margin, -whole(f))];
    let attackers = [(f - 1, far * whole(2)), (1, far * whole(margin + 2))];
    let rows = clusters(&[honest, attackers].concat());
    let ratio = Ratio::on(&rows[..n - f], &rule.exact(&rows, f)?);
    Ok((rows, ratio))
}

/// What the ratio reaches once `far` is at least n².
pub(super) fn growth(n: usize, far: &BigRational) -> BigRational {
    (far / whole(n * n)).pow(2)
}

fn run(trial: &mut Trial) -> Fallible {
    let rule: RuleSpec = trial.pick("tm", "cwtm").parse()?;
    let (n, f) = (25, 7);
    let mut grows = Vec::new();
    for exponent in [3, 6, 12] {
        let far = whole(10).pow(exponent);
        let what = format!("ratio at L=1e{exponent}, n={n}, f={f}");
        let (_, ratio) = attack(&rule, (n, f), &far)?;
        trial.expect(&what, ratio, AtLeast, &growth(n, &far));
        for (n, f) in sizes(30).filter(|&(_, f)| f >= 2) {
            grows.push(attack(&rule, (n, f), &far)?.1 >= Ratio::Finite(growth(n, &far)));
        }
    }
    trial.no_exceptions("the ratio is below L²/n⁴", &grows);
    let (rows, _) = attack(&rule, (n, f), &whole(1_000_000))?;
    let description = format!("{rule}, f={f}, L=1e6: the first {} rows are honest", n - f);
    trial.witness_rows(&description, &rows);
    Ok(())
}
