use byzopt_fed::{Settings, Xyz};
use rand::RngExt;

use crate::claims::helpers::scalar_problem::{Scalar, UNIT, path, start};
use crate::claims::types::{AtMost, Claim, Evidence, Exceeds, Fallible, Trial, Verdict, Within};

pub(super) const CLAIM: Claim = Claim {
    id: "afbo-lemma-7",
    title: "AFBO: the Neumann bias, with l_f0 for l_f1",
    statement: "A series of N terms with step 1/l_g1 biases AFBO's hypergradient by at most \
        κ·l_f0·(1 − 1/κ)ᴺ, where κ = l_g1/μ_g and l_f0 bounds ‖∇f‖. The appendix prints l_f1, the \
        Lipschitz constant of ∇f. That is 0 for a linear f, whose bias is not.",
    method: "One round of `afbo` without noise or delay, on three clients with different scalar \
        Hessians and a linear f, against the closed form. The bias is drawn 200 times with random \
        constants and N, and it attains the bound where the mean Hessian is μ_g and the cross \
        derivative l_g1.",
    negative_control: "The clients sum their own series, as in `afl`.",
    verdict: Verdict::HoldsRepaired,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

/// The bias with N `terms`, for μ_g = 1 and l_g1 = κ. The clients' Hessians have the mean `a`.
fn bias(solver: &str, kappa: f64, terms: i32, mean: Scalar) -> Fallible<f64> {
    let solver = format!("{solver}(terms={})", terms - 1).parse()?;
    let settings = Settings::new(solver, Xyz { x: 1.0, y: 0.0, z: kappa.recip() });
    let spread = f64::min(mean.a / 2.0, kappa - mean.a);
    let clients = [-spread, 0.0, spread].map(|shift| Scalar { a: mean.a + shift, ..mean });
    let step = -path(start(clients.into(), (0.0, 0.0), &settings)?, 1)?[1];
    Ok((step - mean.b * mean.s / mean.a).abs())
}

fn run(trial: &mut Trial) -> Fallible {
    let (solver, rng, mut worst) = (trial.pick("afbo", "afl"), &mut trial.rng(), 0.0);
    let bound = |kappa: f64, terms, slope: f64| kappa * slope * (1.0 - kappa.recip()).powi(terms);
    for _ in 0..200 {
        let (kappa, terms) = (rng.random_range(2.0..20.0), rng.random_range(1..=20));
        let [a, b, s] = [1.0..kappa, -kappa..kappa, 0.1..10.0].map(|range| rng.random_range(range));
        let found = bias(solver, kappa, terms, Scalar { a, b, s, w: 0.0, ..UNIT })?;
        worst = f64::max(worst, found / bound(kappa, terms, s));
    }
    let extreme = bias(solver, 4.0, 6, Scalar { b: 4.0, s: 1.0, w: 0.0, ..UNIT })?;
    trial.expect("bias over the bound with l_f0, at worst", worst, AtMost, 1.0);
    trial.expect("bias in the extreme case", extreme, Within(1e-12), bound(4.0, 6, 1.0));
    trial.expect("the same against the printed bound", extreme, Exceeds, bound(4.0, 6, 0.0));
    trial.witness("f = y, g = y²/2 − 4xy, l_g1 = 4, N = 6");
    Ok(())
}
