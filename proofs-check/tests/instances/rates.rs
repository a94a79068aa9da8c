//! The rates of Theorems 2 to 4 on drawn problems. They are upper bounds, so the tests are one-sided.

use byzopt_fed::{Settings, Xyz};
use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic};
use proptest::prelude::*;

use crate::*;

fn drawn(n: usize, f: usize, zeta: f64, sigma: f64, seed: u64) -> Quadratic {
    let problem = Quadratic::new(n, f, 3, Heterogeneity::new(zeta, zeta), seed).unwrap();
    problem.noisy(sigma).unwrap()
}

/// The output's expected error, from `seeds` runs of `cwtm` under `far`.
fn error(problem: &Quadratic, settings: &mut Settings, step: f64, rounds: u64, seeds: u64) -> f64 {
    settings.step = Xyz { x: step, y: 3.0 * step, z: 3.0 * step };
    let run = |seed| {
        settings.seed = seed;
        problem.measure(&rule("cwtm"), "far".parse().unwrap(), settings, rounds).unwrap().average
    };
    (0..seeds).map(run).sum::<f64>() / seeds as f64
}

fn slope([(x0, y0), (x1, y1)]: [(f64, f64); 2]) -> f64 {
    (y1 / y0).ln() / (x1 / x0).ln()
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn without_noise_the_error_falls_as_one_over_k(
        (n, f) in line_up(), solver in prop::sample::select(SOLVERS.to_vec()), seed: u64,
    ) {
        let problem = drawn(n, f, 0.0, 0.0, seed);
        let mut settings = problem.settings(solver.parse().unwrap());
        let found = slope([250, 1000].map(|k| (k as f64, error(&problem, &mut settings, 0.1, k, 1))));
        prop_assert!(found <= -0.98, "{found}");
    }

    /// BR-FedBi has a floor under attack, so only BR-FedBiM is attacked.
    #[test]
    fn with_noise_the_error_falls_as_one_over_root_k(
        (n, f) in line_up(), momentum: bool, zeta in 0.0..2.0, sigma in 0.5..3.0, seed: u64,
    ) {
        let problem = if momentum { drawn(n, f, 0.0, sigma, seed) } else { drawn(n, 0, zeta, sigma, seed) };
        let mut settings = problem.settings(SOLVERS[usize::from(momentum)].parse().unwrap());
        let found = slope([(256, 16), (4096, 3)].map(|(k, seeds)| {
            let step = 1.0 / (k as f64).sqrt();
            settings.momentum = Xyz::all((1.0 - 12.0 * step).sqrt());
            (k as f64, error(&problem, &mut settings, step, k, seeds))
        }));
        prop_assert!(found <= -0.4, "{found}");
    }

    /// K = 2b' rounds of about 3√b' samples each, so an error of 1/b' means ε^−1.5 samples.
    #[test]
    fn page_reaches_an_error_of_one_over_its_large_batch(
        (n, f) in line_up(), sigma in 0.5..3.0, seed: u64,
    ) {
        let problem = drawn(n, f, 0.0, sigma, seed);
        let found = slope([(8, 16), (32, 3)].map(|(root, seeds)| {
            let large = root * root;
            let mut settings = problem.settings(format!("br-fedbip(refresh={large})").parse().unwrap());
            settings.batch = root - 1;
            (large as f64, error(&problem, &mut settings, 0.1, 2 * large as u64, seeds))
        }));
        prop_assert!(found <= -0.85, "{found}");
    }
}
