use byzopt::RuleSpec;
use num_rational::BigRational;
use num_traits::Signed;

use crate::claims::helpers::exact_ratio::{library_output, moments};
use crate::claims::types::{Claim, Equal, Evidence, Fallible, Trial, Verdict, Within};
use crate::rational::{Row, clusters, fraction, to_float, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-rfa-unguarded",
    title: "RFA from the mean or zero is robust",
    statement: "The paper counts RFA, a fixed number of smoothed Weiszfeld steps, among the robust \
        rules. Started at the mean or at zero it has no κ for f ≥ 1. The theorems assume a κ, so \
        they stand, and cover the guarded form (`kappa-rfa`).",
    method: "All honest rows are equal, so any error refutes every κ. With n=25, f=7, 3 steps and \
        ν = 10⁻⁶, the attackers stand 10⁶ away. In one dimension the steps need no roots, so they \
        are taken in rationals. The error has to match its closed form, and the library's output \
        has to match the rational one.",
    negative_control: "The guarded form, which starts at `cwtm`.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &["rfa_unguarded_not_robust"],
    run,
};

const STEPS: i32 = 3;

/// RFA on rows of length 1. Only the form that starts at `cwtm` refuses a step that does harm.
fn weiszfeld(rows: &[Row], start: &str, f: usize, nu: &BigRational) -> Fallible<BigRational> {
    let is_guarded = start == "cwtm";
    let total = |point: &BigRational| -> BigRational {
        rows.iter().map(|row| (&row[0] - point).abs()).sum()
    };
    let start = match start {
        "zero" => whole(0),
        rule => rule.parse::<RuleSpec>()?.exact(rows, f)?.remove(0),
    };
    let step = |point: BigRational, _| {
        let weight = |row: &Row| (&row[0] - &point).abs().max(nu.clone()).recip();
        let weighted: BigRational = rows.iter().map(|row| weight(row) * &row[0]).sum();
        let next = weighted / rows.iter().map(weight).sum::<BigRational>();
        if is_guarded && total(&next) > total(&point) { point } else { next }
    };
    Ok((0..STEPS).fold(start, step))
}

fn run(trial: &mut Trial) -> Fallible {
    let (n, f) = (25, 7);
    let (far, nu, share) = (whole(1_000_000), fraction(1, 1_000_000), fraction(f, n - f));
    let far_attackers = clusters(&[(n - f, whole(0)), (f, far.clone())]);
    let far_honest = clusters(&[(n - f, far.clone()), (f, whole(0))]);
    // The odds are the distance to the honest rows over that to the attackers. Each step multiplies
    // them by f/(n − f).
    let cases = [
        ("mean", &far_attackers, share.pow(STEPS + 1)),
        ("zero", &far_honest, share.pow(STEPS) * &far / &nu),
    ];
    for (start, rows, odds) in cases {
        let start = trial.pick(start, "cwtm");
        let rule = format!("rfa(steps={STEPS},nu={},start={start})", to_float(&nu));
        let output = weiszfeld(rows, start, f, &nu)?;
        let (mean, variance) = moments(&rows[..n - f]);
        let error = (&output - &mean[0]).abs();
        let library = to_float(&library_output(&rule, rows, f)?[0]);
        let what = |quantity: &str| format!("from {start}: {quantity}");
        let (predicted, output) = (&far * &odds / (whole(1) + &odds), to_float(&output));
        trial.expect(&what("honest variance"), &variance, Equal, &whole(0));
        trial.expect(&what("error"), &error, Equal, &predicted);
        trial.expect(&what("library's output"), library, Within(1e-9 * output), output);
    }
    let description = format!("rfa(start=mean), f={f}: {} rows at 0 and {f} at 1e6", n - f);
    trial.witness_rows(&description, &far_attackers);
    Ok(())
}
