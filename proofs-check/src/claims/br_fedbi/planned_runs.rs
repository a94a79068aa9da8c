//! Runs at planned steps, against the bounds of Theorems 2 to 4.

use byzopt_fed::Xyz;
use rand::RngExt;

use crate::claims::helpers::rate_experiments::ATTACKED;
use crate::claims::helpers::statistics::Estimate;
use crate::claims::types::{AtMost, Fallible, Trial};
use crate::convergence::{Constants, bound, plan_for};
use crate::instances::{Form, Heterogeneity, LowerBound, Problem, Quadratic};

const ROUNDS: u64 = 4000;

/// Finds that the error of `solver` under the `far` attack is within its bound.
pub(super) fn within_bound(trial: &mut Trial, solver: &str) -> Fallible {
    let ((n, f), rng) = (ATTACKED, &mut trial.rng());
    let (solver, rule, attack) = (solver.parse()?, "cwtm".parse()?, "far".parse()?);
    let mut compare = |what: &str, problem: &dyn Problem, constants: Constants, runs| -> Fallible {
        let (mut settings, planned) = plan_for(solver, 1, &constants, &rule, n, f, ROUNDS)?;
        let alike = Constants { zeta: Xyz::all(0.0), sigma: Xyz::all(0.0), ..constants };
        let most = trial.pick(planned, bound(&alike, &rule, n, f, &settings, ROUNDS)?).total;
        let mut shares = Vec::new();
        for _ in 0..runs {
            settings.seed = rng.random();
            shares.push(problem.measure(&rule, attack, &settings, ROUNDS)?.average / most);
        }
        let what = format!("{what}: error over the bound at planned steps");
        trial.expect(&what, Estimate::mean(shares), AtMost, 1.0);
        Ok(())
    };
    let given = Heterogeneity::new(1.0, 1.0);
    let instance = LowerBound::new(Form::Symmetric, n, f, given)?;
    for (what, instance, runs) in [("no noise", instance, 1), ("σ=1", instance.noisy(1.0)?, 3)] {
        compare(what, &instance.scenarios()[1], instance.constants()?, runs)?;
    }
    let quadratic = Quadratic::new(n, f, 3, given, 0)?;
    compare("a quadratic", &quadratic, quadratic.constants()?, 1)
}
