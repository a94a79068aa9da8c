//! The solvers of Solvers.v take the steps of the library's.

use byzopt_fed::{Batch, Loss, Lower, Oracle, Settings, Simulation, Upper, Xyz};
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound, Problem};

use super::{assert_near, list};

const ROUNDS: usize = 12;

/// Multiplies ∇_y g by 1 + 1/b, so that it shows which batch size b a reply was computed on.
struct BySize(Box<dyn Oracle<f64>>);

impl Oracle<f64> for BySize {
    fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Lower<f64>) -> Loss {
        let (gradient, mut plain) = (out.gradient.take().unwrap(), Lower::default());
        plain.gradient = Some(&mut *gradient);
        self.0.lower(x, y, batch, plain)?;
        gradient[0] *= 1.0 + 1.0 / batch.size() as f64;
        self.0.lower(x, y, batch, out)
    }

    fn upper(&mut self, x: &[f64], y: &[f64], batch: &Batch, out: Upper<f64>) -> Loss {
        self.0.upper(x, y, batch, out)
    }
}

/// The same clients in Coq, as `sample b`.
const SAMPLE: &str = "fun (b : float) D (_ : D) i u p j => \
    let c := instance Symmetric 7 2 1%float 0.5%float 2%float 0.25%float None i in \
    (scalar_message c u p j * by_part 1 (1 + 1 / b) 1 p)%float";

const SOLVERS: [(&str, &str); 3] = [
    ("br-fedbi", "latest (sample 1%float _)"),
    ("br-fedbim", "momentum 0.75%float (sample 1%float _)"),
    ("br-fedbip(refresh=5,p=0.4)", "page (sample 1%float _) (sample 5%float _)"),
];

const RULES: [(&str, &str); 2] =
    [("cwtm", "fun _ => cwtm 7 2"), ("nnm+cwmed", "fun d => nnm 7 2 d (cwmed 7)")];

fn case(
    (solver, reply): (&str, &str),
    (rule, term): (&str, &str),
    radius: f64,
) -> (String, Vec<f64>) {
    let given = Heterogeneity::new(1.0, 2.0).growing(0.5, 0.25);
    let [scenario, _] = LowerBound::new(Form::Symmetric, 7, 2, given).unwrap().scenarios();
    let mut settings = Settings::new(solver.parse().unwrap(), Xyz { x: 0.125, y: 0.25, z: 0.5 });
    (settings.tolerated, settings.radius, settings.momentum) = (2, radius, Xyz::all(0.75));
    let oracles = scenario.oracles().into_iter().map(BySize).collect();
    let mut run = Simulation::new(oracles, scenario.start(), rule.parse().unwrap(), &settings)
        .and_then(|run| run.attacked("gaussian(mean=0.5,std=0)".parse()?, scenario.attackers()))
        .unwrap();

    // Only a round with PAGE's large batch costs the five honest clients 50 samples.
    let mut coins = Vec::new();
    for _ in 0..ROUNDS {
        let before = run.cost().samples;
        run.run(1).unwrap();
        coins.push(run.cost().samples - before == 50);
    }
    let is_mixed = coins[1..].contains(&true) && coins.contains(&false);
    assert_eq!(is_mixed, solver.starts_with("br-fedbip"), "{coins:?}");
    assert_eq!(run.server().projections() > 0, radius.is_finite());
    // The first round has to take the large batch whatever its coin is.
    coins[0] = false;

    let draws = list(coins.iter().rev().map(|coin| format!("({coin}, tt)")));
    let ball = if radius.is_finite() { format!("Some {radius}%float") } else { "None".into() };
    let term = format!(
        "let sample := {SAMPLE} in \
         let start p _ := by_part 1%float 0%float 0%float p in \
         let u := fst (Solvers.run (fun _ => 1) ({ball}) (by_part 0.125 0.25 0.5)%float (seq 0 5) \
           ({reply}) (fun _ _ _ _ => 0.5%float) ({term}) start {draws}) in \
         [u OfX 0; u OfY 0; u OfZ 0]"
    );
    let point = run.server().point();
    (term, vec![point.x[0], point.y[0], point.z[0]])
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_solvers_reach_the_same_points_under_attack() {
    let mut cases = Vec::new();
    for solver in SOLVERS {
        for rule in RULES {
            cases.extend([f64::INFINITY, 0.0625].map(|radius| case(solver, rule, radius)));
        }
    }
    assert_near("Iterates", cases, 1e-12);
}
