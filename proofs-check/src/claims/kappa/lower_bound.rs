use byzopt::{Rows, RuleSpec, aggregate, certify};
use num_rational::BigRational;

use crate::claims::helpers::exact_ratio::{Ratio, moments, sizes};
use crate::claims::types::{Claim, Equal, Evidence, Fallible, Trial, Verdict, Within};
use crate::rational::{Row, clusters, fraction, to_float, to_floats, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-lower-bound",
    title: "Every rule has κ ≥ f/(n−2f)",
    statement: "No rule is (δ,κ)-robust with κ below f/(n−2f) = δ/(1−2δ).",
    method: "Take f rows at −1, n−2f at 0 and f at 1. The first n−f rows and the last n−f have \
        the same variance, so no output does better on both than the midpoint of their means. Its \
        ratio is computed for every n up to 30 and every f from 1. At n=9, f=2 every \
        built-in rule that takes that size is also certified on these rows, in floating point.",
    negative_control: "(f+1)/(n−2f) in place of the bound.",
    verdict: Verdict::Holds,
    evidence: Evidence::Exact,
    theorems: &["kappa_lower_bound"],
    run,
};

/// The rows, and a ratio that every output reaches on one of the two subsets.
fn hardest_input(n: usize, f: usize) -> (Vec<Row>, Ratio) {
    let rows = clusters(&[(f, -whole(1)), (n - 2 * f, whole(0)), (f, whole(1))]);
    let subsets = [&rows[..n - f], &rows[f..]];
    let midpoint = subsets.iter().map(|subset| &moments(subset).0[0] / whole(2)).sum();
    let midpoint: [BigRational; 1] = [midpoint];
    // Any other output is farther from one of the means, so the lesser ratio is a lower bound.
    let [first, last] = subsets.map(|subset| Ratio::on(subset, &midpoint));
    (rows, first.min(last))
}

fn run(trial: &mut Trial) -> Fallible {
    let bound = |n: usize, f: usize| fraction(trial.pick(f, f + 1), n - 2 * f);
    let forced: Vec<bool> =
        sizes(30).map(|(n, f)| hardest_input(n, f).1 == Ratio::Finite(bound(n, f))).collect();

    let (n, f) = (9, 2);
    let (rows, ratio) = hardest_input(n, f);
    let floats = to_floats(&rows);
    let column = Rows::from_slices(&floats)?;
    let mut least = f64::INFINITY;
    for rule in RuleSpec::catalogue().iter().filter(|rule| rule.guarantee(n, f).is_ok()) {
        let output = aggregate(&column, &rule.to_string(), f)?;
        least = least.min(certify(&column, &output, f, None)?.ratio);
    }
    let what = |quantity: &str| format!("{quantity}, n={n}, f={f}");
    let (predicted, rounded) = (bound(n, f), to_float(&bound(n, f)));
    trial.expect(&what("ratio of the best output"), ratio, Equal, &predicted);
    trial.no_exceptions("the best output's ratio is not the bound", &forced);
    trial.expect(&what("least ratio of a built-in rule"), least, Within(1e-12), rounded);
    trial.witness_rows(&format!("f={f} rows at −1, {} at 0 and {f} at 1", n - 2 * f), &rows);
    Ok(())
}
