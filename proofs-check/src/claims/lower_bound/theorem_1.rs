use rand::RngExt;

use crate::claims::helpers::lower_bound_checks::{
    Declared, declared_assumptions, min_max_error, scaled_min_max_error, transcripts,
};
use crate::claims::helpers::statistics::{Estimate, max_or_nan};
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::{Form, Heterogeneity, LowerBound};

pub(super) const CLAIM: Claim = Claim {
    id: "theorem-1",
    title: "Every algorithm errs by δ(ζ_f²+ζ_g²)/(1−δ(2+B_f²))",
    statement: "For every algorithm there is a problem that meets Assumptions 1 to 3 and 8, and on \
        which ‖∇Φ‖² ≥ δ(ζ_f + ζ_g)²/(1 − δ(2 + B_f²)), for any B_f and B_g with 0 < δ < 1/(2 + \
        B²). That implies the paper's (3). The instance of Appendix E does not show it \
        (`lemma-3`); the repaired instances of [the lower bound](lower-bound.md) do, with g scaled \
        where B_f and B_g differ. Like the paper's, the statement lets the problem choose its \
        constants C_f and μ_g, so it cannot say that the bound is tight: with ζ_g > 0, a flat \
        enough g forces any error.",
    method: "Instances of both forms are drawn, in the Huber form, with equal and with unequal B_f \
        and B_g. From their oracles alone, the assumptions are evaluated at random points and the \
        min-max error is found by bisection. It equals the stated bound in the symmetric form, and \
        in the other a quarter of it, which is equation (57). A g that is 1000 times as flat has \
        to force 10⁶ times the error. The solvers' transcripts in the two scenarios are compared. \
        The error is followed towards the breakdown point, with ζ_f = 0.",
    negative_control: "The breakdown point is taken as ½, so that g is not scaled. The instances \
        stay quadratic, and the attackers negate their messages.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &[
        "theorem_1",
        "theorem_1_as_printed",
        "bilevel_lower_bound",
        "instances_admissible",
        "bound_formula",
        "flat_lower_loss_forces_every_error",
    ],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let rng = &mut trial.rng();
    let margin = |delta: f64, b: f64| 1.0 - delta * (2.0 + trial.pick(b * b, 0.0));
    let (mut instances, mut problems) = (Vec::new(), Vec::new());
    let (mut off_bound, mut off_paper) = (0.0, 0.0);
    for (form, factor) in [(Form::OneSided, 0.25), (Form::Symmetric, 1.0)].repeat(6) {
        let n = rng.random_range(3..=25);
        let f = rng.random_range(1..=(n - 1) / 2);
        let [zeta_f, zeta_g] = [(); 2].map(|()| rng.random_range(0.1..3.0));
        let [b, other] =
            [(); 2].map(|()| (rng.random_range(0.05..0.95) * (n - 2 * f) as f64 / f as f64).sqrt());
        for b_g in [b, other] {
            // Scaling g multiplies ζ_g and leaves Φ as it is. This scale cancels the weight of ζ_g.
            let delta = f as f64 / n as f64;
            let scale = (margin(delta, b) / margin(delta, b_g)).sqrt();
            let [unscaled, given] = [zeta_g / scale, zeta_g]
                .map(|zeta_g| Heterogeneity::new(zeta_f, zeta_g).growing(b, b_g));
            let instance = LowerBound::new(form, n, f, unscaled)?;
            let instance = trial.pick(instance.huber(), instance);
            let error = scaled_min_max_error(&instance, scale)?;
            let paper = factor * delta * (zeta_f + zeta_g).powi(2) / margin(delta, b);
            off_bound = max_or_nan(off_bound, (error / instance.bound() - 1.0).abs());
            off_paper = max_or_nan(off_paper, (error / paper - 1.0).abs());
            problems.extend(Declared::scenarios(&instance, scale, given));
            instances.push(instance);
        }
    }

    let flat = LowerBound::new(Form::Symmetric, 3, 1, Heterogeneity::new(0.0, 1e3))?.huber();
    problems.extend(Declared::scenarios(&flat, 1e-3, Heterogeneity::new(0.0, 1.0)));
    let when_flat = scaled_min_max_error(&flat, 1e-3)?;

    // B = 1 puts the breakdown point at δ = 1/3.
    let (n, given) = (301, Heterogeneity::new(0.0, 1.0).growing(1.0, 1.0));
    let by_margin = Estimate::slope_over([60, 90, 98, 100], |f| {
        let error = min_max_error(&LowerBound::new(Form::OneSided, n, f, given)?.huber())?;
        let delta = f as f64 / n as f64;
        Ok((margin(delta, 1.0), Estimate::mean([error / delta])))
    })?;

    declared_assumptions(trial, problems, rng)?;
    transcripts(trial, &instances, trial.pick("protocol", "negate"))?;
    trial.expect("min-max error: relative gap to `bound`", off_bound, AtMost, 1e-9);
    trial.expect("min-max error: relative gap to equation (57)", off_paper, AtMost, 1e-9);
    trial.expect("n=3, ζ_g=1, μ_g=10⁻³: min-max error", when_flat, Within(1e-3), 1e6);
    trial.expect("ζ_g alone: slope of error/δ in 1 − δ(2+B²)", by_margin, Within(1e-6), -1.0);
    trial.witness(
        "`byzopt bound --instance one-sided -n 25 -f 7 --zeta-f 1 --zeta-g 1 --b-f 1 --b-g 1`",
    );
    Ok(())
}
