//! The experiments shared by Theorems 2 to 4. Those with noise are all [`Runs`].

use byzopt::kappa_lower_bound;
use byzopt_fed::Attack;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::statistics::Estimate;
use crate::claims::types::{AtMost, Fallible, Trial, Within};
use crate::instances::{Errors, Form, Heterogeneity, LowerBound, Problem, Quadratic, Runs};

/// n and f in the experiments with attackers, and in those without.
pub(crate) const ATTACKED: (usize, usize) = (25, 7);
pub(crate) const UNATTACKED: (usize, usize) = (4, 0);

/// The numbers of rounds K, and how many runs each gets. Short runs vary more, so they get more.
pub(crate) const HORIZONS: [(u64, usize); 4] = [(256, 96), (1024, 32), (4096, 12), (16384, 6)];

/// The errors of several runs with different seeds.
pub(crate) struct Repeats(Vec<Errors>);

impl Repeats {
    /// Makes `count` runs of this many `rounds`, each with a new seed from `rng`.
    pub(crate) fn of(
        runs: &Runs,
        rounds: u64,
        count: usize,
        rng: &mut ChaCha8Rng,
    ) -> Fallible<Self> {
        Ok(Self(runs.measure(rounds, (0..count).map(|_| rng.random()).collect())?))
    }

    pub(crate) fn mean(&self, of: fn(&Errors) -> f64) -> Estimate {
        Estimate::mean(self.0.iter().map(of))
    }

    /// The expected error of the solver's output, which is a uniformly drawn iterate.
    pub(crate) fn output_error(&self) -> Estimate {
        self.mean(|errors| errors.average)
    }

    /// The error that the runs settle at, from the second half of their rounds.
    pub(crate) fn floor(&self) -> Estimate {
        self.mean(|errors| errors.tail)
    }
}

/// The slope of the output's error in the number of rounds, under the theorems' schedules.
pub(crate) fn slope_in_rounds(
    solver: &str,
    size: (usize, usize),
    sigma: f64,
    horizons: &[(u64, usize)],
    rng: &mut ChaCha8Rng,
) -> Fallible<Estimate> {
    Estimate::slope_over(horizons, |&(rounds, count)| {
        let runs = Runs::scheduled(solver, size, sigma, rounds)?;
        Ok((rounds as f64, Repeats::of(&runs, rounds, count, rng)?.output_error()))
    })
}

/// What all three theorems say without noise: the O(1/K) term, and the floor κ(ζ_f² + ζ_g²).
pub(crate) fn without_noise(trial: &mut Trial, solver: &str, rng: &mut ChaCha8Rng) -> Fallible {
    let runs = Runs::new(solver, UNATTACKED, 0.0, 0.05)?;
    let by_rounds = Estimate::slope_over(HORIZONS, |(rounds, _)| {
        Ok((rounds as f64, Repeats::of(&runs, rounds, 1, rng)?.output_error()))
    })?;

    let (solver, rule) = (solver.parse()?, "cwtm".parse()?);
    let floor = |f: usize, zeta_f: f64, zeta_g: f64| -> Fallible<Estimate> {
        let instance = LowerBound::new(Form::Symmetric, 25, f, Heterogeneity::new(zeta_f, zeta_g))?;
        Ok(Estimate::mean([instance.solve(solver, &rule)?.error]))
    };
    let at_kappa = |f| Ok((kappa_lower_bound(25, f)?, floor(f, 1.0, 1.0)?));
    let by_kappa = Estimate::slope_over([1, 3, 7, 10, 12], at_kappa)?;
    let by_upper = Estimate::slope_over([0.25, 1.0, 4.0], |zeta| Ok((zeta, floor(7, zeta, 0.0)?)))?;
    let by_lower = Estimate::slope_over([0.25, 1.0, 4.0], |zeta| Ok((zeta, floor(7, 0.0, zeta)?)))?;

    let mut worst = 0.0;
    for f in [2, 7, 12] {
        let given = Heterogeneity::new(rng.random_range(0.1..2.0), rng.random_range(0.1..2.0));
        let problem = Quadratic::new(25, f, 3, given, rng.random())?;
        for attack in Attack::all() {
            let error = problem.measure(&rule, attack, &problem.settings(solver), 400)?.tail;
            worst = f64::max(worst, error / problem.upper_bound(kappa_lower_bound(25, f)?));
        }
    }

    trial.expect("no noise: slope of the error in K", by_rounds, Within(0.02), -1.0);
    trial.expect("slope of the floor in κ = δ/(1−2δ)", by_kappa, Within(1e-6), 1.0);
    trial.expect("slope of the floor in ζ_f", by_upper, Within(1e-6), 2.0);
    trial.expect("slope of the floor in ζ_g", by_lower, Within(1e-6), 2.0);
    trial.expect("random quadratics, all attacks: floor over κ(ζ_f + kζ_g)²", worst, AtMost, 1.0);
    Ok(())
}
