use byzopt_fed::{Attack, Point, Xyz};
use rand::RngExt;

use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::convergence::{Constants, residual_bound};
use crate::instances::{Form, Heterogeneity, LowerBound, Problem, Quadratic};

pub(super) const CLAIM: Claim = Claim {
    id: "residual",
    title: "The aggregates of a round bound its error",
    statement: "Under H1 to H6, with exact gradients, any κ-robust rule and any attack, each point \
        with z in the ball has ‖∇Φ(x)‖ ≤ R_x + k_y R_y + k_z R_z, where R is the norm of an \
        aggregate plus √κ·ζ.",
    method: "In each round of runs of BR-FedBi with `cwtm` under every attack, on a random quadratic \
        and on the symmetric instance, where the bound is attained.",
    negative_control: "The bound leaves out ζ_y.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["residual_certificate"],
    run,
};

const N: usize = 9;
const F: usize = 2;

fn run(trial: &mut Trial) -> Fallible {
    let given = Heterogeneity::new(1.0, 2.0);
    let instance = LowerBound::new(Form::Symmetric, N, F, given)?;
    let quadratic = Quadratic::new(N, F, 3, given, trial.rng().random())?;
    let picked = |constants: Constants| {
        let y = trial.pick(constants.zeta.y, 0.0);
        Constants { zeta: Xyz { y, ..constants.zeta }, ..constants }
    };
    let tight = greatest_share(&instance.scenarios()[1], &picked(instance.constants()?))?;
    let loose = greatest_share(&quadratic, &picked(quadratic.constants()?))?;
    trial.expect("the instance: greatest error over the bound", tight, Within(1e-9), 1.0);
    trial.expect("a quadratic: the same", loose, AtMost, 1.0);
    Ok(())
}

fn greatest_share(problem: &dyn Problem, constants: &Constants) -> Fallible<f64> {
    let (rule, settings) = ("cwtm".parse()?, problem.settings("br-fedbi".parse()?));
    let mut greatest = 0.0;
    for attack in Attack::all() {
        let mut run = problem.simulate(&rule, attack, &settings)?;
        for _ in 0..100 {
            let before = run.server().point().clone();
            run.run(1)?;
            let aggregates = directions(&before, run.server().point(), settings.step);
            let most = residual_bound(constants, &rule, N, F, aggregates)?;
            greatest = f64::max(greatest, problem.error(&before.x) / most);
        }
    }
    Ok(greatest)
}

/// The norms of the directions along which one round moved.
fn directions(before: &Point<f64>, after: &Point<f64>, step: Xyz<f64>) -> Xyz<f64> {
    let distance =
        |a: &[f64], b: &[f64]| a.iter().zip(b).fold(0.0, |sum, (a, b)| (a - b).hypot(sum));
    Xyz {
        x: distance(&before.x, &after.x) / step.x,
        y: distance(&before.y, &after.y) / step.y,
        z: distance(&before.z, &after.z) / step.z,
    }
}
