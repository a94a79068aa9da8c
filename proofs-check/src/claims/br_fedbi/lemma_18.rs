use std::f64::consts::PI;

use byzopt_fed::{Batch, Loss, Lower, Oracle, Point, Settings, Simulation, Upper, Xyz};

use crate::claims::helpers::aggregation_error::{HONEST, KAPPA, SquaredErrors};
use crate::claims::helpers::rate_experiments::ATTACKED;
use crate::claims::types::{AtMost, Claim, Evidence, Exceeds, Fallible, Trial, Verdict};
use crate::instances::oracle::{batch_noise, fill};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-18",
    title: "BR-FedBiP's aggregation error is O(κ(ζ²+σ²))",
    statement: "Under Assumptions 3 and 4 alone, E‖ξ_y‖² ≤ 4κζ_g² + 4κσ²(1 + 1/h) in BR-FedBiP. \
        This fails as printed in our text of the paper, by a real error: the proof misses the \
        noise that builds up between refreshes. With Assumption 7 it can be repaired, by a term in \
        the length of the steps, and the statement of Theorem 4, which makes that assumption, \
        survives.",
    method: "∇_y G = y + σξ·cos x with a standard normal ξ, and f is linear in x, so that x moves by π \
        a round. With n=25, f=7, σ=1, b=1, b'=100, `cwtm` and the `far` attack, E ξ_y² is measured \
        against the printed bound, and against the repaired one, 2κ(σ²/b' + σ²(1−p)‖Δx‖²/(pb)).",
    negative_control: "x moves by 0.01 a round.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

/// G = y²/2 + ξ·y·cos x and f = −x.
struct CosineNoise;

impl Oracle<f64> for CosineNoise {
    fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Lower<f64>) -> Loss {
        let noise = batch_noise(batch, true)();
        fill(&mut out.gradient, 0, || y[0] + noise * x[0].cos());
        fill(&mut out.hessian_product, 0, || out.direction[0]);
        fill(&mut out.cross_product, 0, || -noise * x[0].sin() * out.direction[0]);
        Ok(y[0] * (y[0] / 2.0 + noise * x[0].cos()))
    }

    fn upper(&mut self, x: &[f64], _: &[f64], _: &Batch, mut out: Upper<f64>) -> Loss {
        fill(&mut out.gradient_x, 0, || -1.0);
        fill(&mut out.gradient_y, 0, || 0.0);
        Ok(-x[0])
    }
}

fn run(trial: &mut Trial) -> Fallible {
    let ((n, f), step_x) = (ATTACKED, trial.pick(PI, 0.01));
    let errors = SquaredErrors::of((500, 32), &mut trial.rng(), |seed| {
        let step = Xyz { x: step_x, y: 0.1, z: 0.1 };
        let mut settings = Settings::new("br-fedbip(refresh=100)".parse()?, step);
        (settings.tolerated, settings.seed) = (f, seed);
        let (clients, start) =
            ((0..n).map(|_| CosineNoise).collect(), Point::start(vec![0.0], vec![0.0]));
        let run = Simulation::new(clients, start, "cwtm".parse()?, &settings)?;
        Ok(run.attacked("far".parse()?, n - f..n)?)
    })?;
    let error = errors.mean(1, 200);
    let printed = 4.0 * KAPPA * (1.0 + 1.0 / HONEST);
    // With b = 1 and p = 1/101, (1 − p)/(pb) is 100.
    let repaired = 2.0 * KAPPA * (0.01 + 100.0 * step_x * step_x);
    trial.expect("E ξ_y² against the printed bound", error, Exceeds, printed);
    trial.expect("against the repaired bound", error, AtMost, repaired);
    trial.witness("G = y²/2 + ξ·y·cos x, f = −x, η_x = π, b = 1, b' = 100");
    Ok(())
}
