use byzopt_fed::{Settings, Xyz};
use rand::RngExt;

use crate::claims::helpers::scalar_problem::{Scalar, UNIT, delayed_descent, start};
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{AtMost, Claim, Evidence, Exceeds, Fallible, Trial, Verdict};
use crate::rational::whole;

pub(super) const CLAIM: Claim = Claim {
    id: "afbo-lemma-2",
    title: "AFBO: y contracts for β ≤ 1/l_g1, however stale",
    statement: "Each step of y gives E‖y⁺ − y*‖² ≤ (1 − βμ_g)‖y − y*‖² + 4β²σ²/(mE) if β ≤ 1/l_g1. \
        We have only the paper's appendix, so this statement is inferred from the proof in A.6. \
        The proof's last inequality needs β ≤ 1/(2l_g1), though with fresh gradients the statement \
        is true up to 1/l_g1. With stale ones it is false even at 1/(2l_g1): the proof takes them \
        for fresh. The step has to shrink in proportion to the staleness ρ.",
    method: "On g = y²/2. With every gradient ρ = 3 steps old and β = 1/2, the recursion is run in \
        rationals. `afbo` itself runs with 18 clients and no noise at ρ = 10, where it diverges \
        with β = 1/2 and converges with β = 1/(2(ρ + 1)). At ρ = 0 one noisy step of it is \
        repeated 200 times for each of β = 1/2 and 1.",
    negative_control: "Fresh gradients throughout.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run,
};

/// y² after the rounds of `solver` from y = 1, with x held at 0.
fn error(
    clients: Vec<Scalar>,
    solver: &str,
    step: f64,
    staleness: u64,
    seed: u64,
) -> Fallible<f64> {
    let mut settings = Settings::new(solver.parse()?, Xyz { x: 0.0, y: step, z: 1.0 });
    let timing = &mut settings.timing;
    (timing.median, timing.quorum, timing.inner_staleness) = (1.0, Some(1), staleness);
    settings.seed = seed;
    let mut run = start(clients, (0.0, 1.0), &settings)?;
    run.run(1)?;
    Ok(run.server().point().y[0].powi(2))
}

fn run(trial: &mut Trial) -> Fallible {
    let (rng, staleness) = (&mut trial.rng(), trial.pick(10, 0));
    let path = delayed_descent(trial.pick(3, 0), 40);
    let largest = path[1..].iter().map(|y| y * y).max().unwrap_or_default();
    let mut stale =
        |step| error(vec![UNIT; 18], "afbo(inner=400,terms=0)", step, staleness, rng.random());
    let contracted = (21.0_f64 / 22.0).powi(400);
    trial.expect("largest y² at ρ=3, β=1/2, from 1", &largest, Exceeds, &whole(1));
    trial.expect("y² after 400 steps at ρ=10, β=1/2", stale(0.5)?, Exceeds, 1.0);
    trial.expect("the same at β=1/22", stale(1.0 / 22.0)?, AtMost, contracted);
    for step in [0.5, 1.0] {
        let clients = vec![Scalar { lower_noise: 1.0, ..UNIT }; 4];
        let repeat = |_| error(clients.clone(), "afbo(terms=0,local=2)", step, 0, rng.random());
        let errors = (0..200).map(repeat).collect::<Fallible<Vec<_>>>()?;
        let what = format!("E y² after a fresh step at β={step}");
        trial.expect(&what, Estimate::mean(errors), AtMost, 1.0 - step + step * step / 2.0);
    }
    trial.witness("g = y²/2, β = 1/2, every gradient 3 steps old");
    Ok(())
}
