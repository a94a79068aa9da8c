//! The runs behind Theorems 2 to 4. All are on the symmetric instance, with η_y = η_z = 4η_x.

use byzopt::kappa_lower_bound;
use byzopt_fed::Attack;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::statistics::Estimate;
use crate::claims::types::*;
pub(crate) use crate::instances::Runs;
use crate::instances::{Errors, Form, Heterogeneity, LowerBound, Problem, Quadratic};

/// The horizons K of the rate experiments, and the seeds for each: short runs vary more.
pub(crate) const HORIZONS: [(u64, usize); 4] = [(256, 96), (1024, 32), (4096, 12), (16384, 6)];

impl Runs {
    /// The errors of this many runs, each with a new seed from `stream`.
    pub(crate) fn repeat(
        &self,
        (rounds, runs): (u64, usize),
        stream: &mut ChaCha8Rng,
    ) -> Fallible<Repeats> {
        Ok(Repeats(self.measure(rounds, (0..runs).map(|_| stream.random()).collect())?))
    }
}

pub(crate) struct Repeats(Vec<Errors>);

impl Repeats {
    pub(crate) fn mean(&self, of: fn(&Errors) -> f64) -> Estimate {
        Estimate::mean(&self.0.iter().map(of).collect::<Vec<_>>())
    }

    pub(crate) fn average(&self) -> Estimate {
        self.mean(|errors| errors.average)
    }

    pub(crate) fn tail(&self) -> Estimate {
        self.mean(|errors| errors.tail)
    }
}

/// The output's expected error at each of `horizons`, under the theorems' schedules.
pub(crate) fn scheduled_errors(
    solver: &str,
    line_up: (usize, usize),
    sigma: f64,
    horizons: &[(u64, usize)],
    stream: &mut ChaCha8Rng,
) -> Fallible<Vec<(f64, Estimate)>> {
    let point = |&(rounds, runs): &(u64, usize)| {
        let repeats =
            Runs::scheduled(solver, line_up, sigma, rounds)?.repeat((rounds, runs), stream)?;
        Ok((rounds as f64, repeats.average()))
    };
    horizons.iter().map(point).collect()
}

/// The clients and attackers of the noise-floor experiments.
pub(crate) const ATTACKED: (usize, usize) = (25, 7);

pub(crate) fn unit_noise_floor() -> Fallible<f64> {
    Ok(Runs::unit_floor(ATTACKED)?)
}

/// What all three theorems say without noise: the O(1/K) term, and the floor κ(ζ_f² + ζ_g²).
pub(crate) fn without_noise(solver: &str, stream: &mut ChaCha8Rng) -> Fallible<Vec<Finding>> {
    let mut by_rounds = Vec::new();
    for (rounds, _) in HORIZONS {
        let runs = Runs::new(solver, (4, 0), 0.0, 0.05)?;
        by_rounds.push((rounds as f64, runs.repeat((rounds, 1), stream)?.average()));
    }

    let (solver, rule) = (solver.parse()?, "cwtm".parse()?);
    let floor = |f: usize, zeta_f: f64, zeta_g: f64| -> Fallible<Estimate> {
        let instance = LowerBound::new(Form::Symmetric, 25, f, Heterogeneity::new(zeta_f, zeta_g))?;
        Ok(Estimate::mean(&[instance.solve(solver, &rule)?.error]))
    };
    let mut by_kappa = Vec::new();
    for f in [1, 3, 7, 10, 12] {
        by_kappa.push((kappa_lower_bound(25, f)?, floor(f, 1.0, 1.0)?));
    }
    let by_zeta = |upper: f64, lower: f64| -> Fallible<Estimate> {
        let point = |zeta: f64| Ok((zeta, floor(7, upper * zeta, lower * zeta)?));
        Ok(Estimate::slope(&[0.25, 1.0, 4.0].into_iter().map(point).collect::<Fallible<Vec<_>>>()?))
    };

    let mut worst_share = 0.0;
    for f in [2, 7, 12] {
        let given =
            Heterogeneity::new(stream.random_range(0.1..2.0), stream.random_range(0.1..2.0));
        let problem = Quadratic::new(25, f, 3, given, stream.random())?;
        for attack in Attack::all() {
            let error = problem.measure(&rule, attack, &problem.settings(solver), 400)?.tail;
            worst_share =
                f64::max(worst_share, error / problem.upper_bound(kappa_lower_bound(25, f)?));
        }
    }

    let exactly = Relation::Within(1e-6);
    Ok(vec![
        Estimate::slope(&by_rounds).finding(
            "no noise: slope of the error in K",
            Relation::Within(0.02),
            -1.0,
        ),
        Estimate::slope(&by_kappa).finding("slope of the floor in κ = δ/(1−2δ)", exactly, 1.0),
        by_zeta(1.0, 0.0)?.finding("slope of the floor in ζ_f", exactly, 2.0),
        by_zeta(0.0, 1.0)?.finding("slope of the floor in ζ_g", exactly, 2.0),
        Finding::new(
            "random quadratics, all attacks: floor over κ(ζ_f + kζ_g)²",
            worst_share,
            Relation::AtMost,
            1.0,
        ),
    ])
}
