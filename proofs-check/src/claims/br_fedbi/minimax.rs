use rand::RngExt;

use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::convergence::plan;
use crate::instances::{Form, Heterogeneity, LowerBound, Problem};

pub(super) const CLAIM: Claim = Claim {
    id: "minimax",
    title: "BR-FedBi with cwtm is optimal",
    statement: "Fix the constants of H1 to H6, with L_y ≥ k_z, L_z ≥ k_y, L_Φ > 0, no projection \
        and exact gradients. On some problem with these constants, any algorithm, random or not, \
        errs by f/(n−2f)·(ζ_x + k_y ζ_y + k_z ζ_z)². On all of them, and under any attack, BR-FedBi \
        with `cwtm` comes as near to that as one likes. The symmetric instance is such a problem, \
        and this is its lower bound.",
    method: "On symmetric instances with drawn ζ: the certified error after 10¹⁵ rounds, and the \
        error of the last iterate of a planned run under the `far` attack, against the lower bound.",
    negative_control: "The rule is `cwmed`.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["br_fedbi_minimax", "instances_regular", "symmetric_floor"],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    let (rng, rule) = (&mut trial.rng(), trial.pick("cwtm", "cwmed").parse()?);
    for (n, f) in [(5, 1), (25, 7), (25, 11)] {
        let given = Heterogeneity::new(rng.random_range(0.5..2.0), rng.random_range(0.5..2.0));
        let instance = LowerBound::new(Form::Symmetric, n, f, given)?;
        let (constants, least) = (instance.constants()?, instance.bound());
        let certified = plan(&constants, &rule, n, f, 10_u64.pow(15))?.1.total;
        let what = format!("n={n}, f={f}: certified error over the lower bound");
        trial.expect(&what, certified / least, Within(1e-6), 1.0);

        let ((settings, _), mut worst) = (plan(&constants, &rule, n, f, 600)?, 0.0);
        for scenario in instance.scenarios() {
            worst = scenario.measure(&rule, "far".parse()?, &settings, 600)?.last.max(worst);
        }
        trial.expect("the last iterate's error over it", worst / least, Within(1e-6), 1.0);
    }
    Ok(())
}
