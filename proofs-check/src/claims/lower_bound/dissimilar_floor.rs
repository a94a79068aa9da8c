use std::ops::Range;

use byzopt_fed::{Batch, Loss, Lower, Oracle, Point, Settings, Solver, Upper, Xyz};

use crate::claims::helpers::lower_bound_checks::{Declared, declared_assumptions};
use crate::claims::types::{Claim, Equal, Evidence, Fallible, Trial, Verdict, Within};
use crate::instances::oracle::fill;
use crate::instances::{Heterogeneity, Problem};

pub(super) const CLAIM: Claim = Claim {
    id: "dissimilar-floor",
    title: "Under Assumption 8, BR-FedBi's floor vanishes with ζ",
    statement: "One might hope that the floor O(κ(ζ_f² + ζ_g²)) of Theorem 2 carries over to \
        Assumption 8, where it would match Theorem 1. It does not, for BR-FedBi with `cwtm`. With \
        n=3, f=1 and any 0 < B < 1, there is a problem that meets Assumptions 1 to 3 and 8 with \
        ζ_f = ζ_g = B_f = 0 and B_g = B, below the breakdown point. On it an attacker keeps the \
        iterate at a point where ‖∇Φ‖² = 4B²/(1 + B)², whatever the steps. The paper does not make \
        this claim.",
    method: "The honest clients have g = (1 ± B)(x + y)²/2 and f = x²/2 + y. The assumptions are \
        evaluated at random points, from the oracles alone. `br-fedbi` runs from the solution x = \
        1 under the `far` attack until it is at rest, for B = ½ and 0.1. So do `br-fedbim` and \
        `br-fedbip`, for B = ½.",
    negative_control: "The attacker follows the protocol, with the honest clients' mean loss.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Sampled,
    theorems: &["floor_without_zeta", "valleys_admissible"],
    run,
};

/// g = curvature·(x + y)²/2 and f = x²/2 + y.
struct Client {
    curvature: f64,
}

impl Oracle<f64> for Client {
    fn lower(&mut self, x: &[f64], y: &[f64], _: &Batch, mut out: Lower<f64>) -> Loss {
        let gap = x[0] + y[0];
        fill(&mut out.gradient, 0, || self.curvature * gap);
        fill(&mut out.hessian_product, 0, || self.curvature * out.direction[0]);
        fill(&mut out.cross_product, 0, || self.curvature * out.direction[0]);
        Ok(self.curvature * gap * gap / 2.0)
    }

    fn upper(&mut self, x: &[f64], y: &[f64], _: &Batch, mut out: Upper<f64>) -> Loss {
        fill(&mut out.gradient_x, 0, || x[0]);
        fill(&mut out.gradient_y, 0, || 1.0);
        Ok(x[0] * x[0] / 2.0 + y[0])
    }
}

/// Two honest clients with the curvatures 1 ± `b`, and an attacker. All have y*(x) = −x.
struct UnequalHessians {
    b: f64,
}

impl Problem for UnequalHessians {
    fn oracles(&self) -> Vec<Box<dyn Oracle<f64>>> {
        [1.0 + self.b, 1.0 - self.b, 1.0]
            .map(|curvature| Box::new(Client { curvature }) as _)
            .into()
    }

    fn attackers(&self) -> Range<usize> {
        2..3
    }

    fn start(&self) -> Point<f64> {
        Point::start(vec![1.0], vec![0.0])
    }

    fn settings(&self, solver: Solver) -> Settings {
        let mut settings = Settings::new(solver, Xyz { x: 0.1, y: 0.5, z: 0.5 });
        (settings.tolerated, settings.momentum) = (1, Xyz::all(0.5));
        // C_f/μ_g, as the paper asks.
        settings.radius = (1.0 - self.b).recip();
        settings
    }

    fn hypergradient(&self, x: &[f64]) -> Vec<f64> {
        vec![x[0] - 1.0]
    }
}

fn run(trial: &mut Trial) -> Fallible {
    let (rule, attack) = ("cwtm".parse()?, trial.pick("far", "protocol").parse()?);
    let (mut problems, mut moving) = (Vec::new(), 0);
    for (solver, b) in
        [("br-fedbi", 0.5), ("br-fedbi", 0.1), ("br-fedbim", 0.5), ("br-fedbip", 0.5)]
    {
        let problem = UnequalHessians { b };
        let limit = problem.limit(&rule, attack, &problem.settings(solver.parse()?), 2000)?;
        let what = format!("`{solver}` at B={b}: ‖∇Φ‖² at the end");
        trial.expect(&what, limit.error, Within(1e-9), (2.0 * b / (1.0 + b)).powi(2));
        moving += u32::from(!limit.converged);
        problems.push(Declared::new(&problem, Heterogeneity::default().growing(0.0, b), 1.0));
    }
    trial.expect("runs that do not come to rest", f64::from(moving), Equal, 0.0);
    trial
        .witness("n=3, f=1, g = (1 ± ½)(x + y)²/2, f = x²/2 + y, and the point x = −y = ⅓, z = −⅔");
    declared_assumptions(trial, problems, &mut trial.rng())
}
