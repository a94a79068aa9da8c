use rand::RngExt;

use crate::claims::helpers::lower_bound_checks::{assumptions, min_max_error, transcripts};
use crate::claims::helpers::statistics::max_or_nan;
use crate::claims::types::{
    AtLeast, AtMost, Claim, Evidence, Exceeds, Fallible, Trial, Verdict, Within,
};
use crate::instances::{Form, Heterogeneity, LowerBound, Problem};

pub(super) const CLAIM: Claim = Claim {
    id: "corollary-1",
    title: "Every algorithm errs by δ(ζ_f²+ζ_g²)",
    statement: "For every algorithm there is a problem that meets Assumptions 1 to 4, and on which \
        ‖∇Φ‖² = Ω(δ(ζ_f² + ζ_g²)). The repaired symmetric instance forces δ(ζ_f + ζ_g)²/(1 − 2δ), so \
        ζ_g alone forces error.",
    method: "As for `theorem-1`, with B = 0. Then BR-FedBi runs to convergence in both scenarios, \
        with each rule of the paper, alone and behind `nnm`, against attackers who follow the \
        protocol. None may end below that value, and `cwtm` has to end on it. That shows little \
        about `cwtm`: at n=25, f=7, so do `mean`, `krum` and `gm`, and the output x = 0 without \
        any training. A rule is optimal only if no attack moves it off the bound, and the `far` \
        attack moves `mean`.",
    negative_control: "The bound is doubled.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &["corollary_1"],
    run,
};

const RULES: [&str; 7] = ["mean", "cwmed", "cwtm", "krum", "gm", "tm", "rfa"];

fn run(trial: &mut Trial) -> Fallible {
    let (rng, solver) = (&mut trial.rng(), "br-fedbi".parse()?);
    let [upper, lower] = [(); 2].map(|()| rng.random_range(0.1..3.0));
    let (mut instances, mut lowest, mut off_cwtm) = (Vec::new(), f64::INFINITY, 0.0);
    for (name, zeta_f, zeta_g) in
        [("ζ_f alone", upper, 0.0), ("ζ_g alone", 0.0, lower), ("both", upper, lower)]
    {
        let n = rng.random_range(3..=25);
        let f = rng.random_range(1..=(n - 1) / 2);
        let instance =
            LowerBound::new(Form::Symmetric, n, f, Heterogeneity::new(zeta_f, zeta_g))?.huber();
        let delta = f as f64 / n as f64;
        let bound = trial.pick(1.0, 2.0) * delta * (zeta_f + zeta_g).powi(2) / (1.0 - 2.0 * delta);
        let what = format!("{name}: min-max error at n={n}, f={f}");
        trial.expect(&what, min_max_error(&instance)?, Within(1e-9 * bound), bound);
        for rule in RULES.iter().flat_map(|rule| [rule.to_string(), format!("nnm+{rule}")]) {
            let share = instance.solve(solver, &rule.parse()?)?.error / bound;
            // The minimum, keeping a NaN.
            lowest = -max_or_nan(-lowest, -share);
        }
        let share = instance.solve(solver, &"cwtm".parse()?)?.error / bound;
        off_cwtm = max_or_nan(off_cwtm, (share - 1.0).abs());
        instances.push(instance);
    }
    assumptions(trial, &instances, rng)?;
    transcripts(trial, &instances, "protocol")?;
    trial.expect("least error over the bound, of these rules", lowest, AtLeast, 1.0 - 1e-9);
    trial.expect("`cwtm`: relative gap to the bound", off_cwtm, AtMost, 1e-9);
    others_on_the_bound(trial)?;
    trial.witness("`byzopt bound --instance symmetric -n 25 -f 7 --zeta-f 0 --zeta-g 1`");
    Ok(())
}

/// Ending on the bound under `protocol` attackers takes no robustness, nor even training.
fn others_on_the_bound(trial: &mut Trial) -> Fallible {
    let instance = LowerBound::new(Form::Symmetric, 25, 7, Heterogeneity::new(1.0, 1.0))?.huber();
    let (solver, [first, second]) = ("br-fedbi".parse()?, instance.scenarios());
    let bound = trial.pick(1.0, 2.0) * 28.0 / 11.0;
    for rule in ["mean", "krum", "gm"] {
        let error = instance.solve(solver, &rule.parse()?)?.error;
        trial.expect(&format!("n=25, f=7: error with `{rule}`"), error, Within(1e-6), bound);
    }
    let untrained = max_or_nan(first.error(&[0.0]), second.error(&[0.0]));
    trial.expect("error of x = 0", untrained, Within(1e-6), bound);
    let attacked = first.measure(&"mean".parse()?, "far".parse()?, &first.settings(solver), 100)?;
    trial.expect("error with `mean` under `far`", attacked.last, Exceeds, 2.0 * bound);
    Ok(())
}
