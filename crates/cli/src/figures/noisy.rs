//! Runs on the symmetric instance with noise and no heterogeneity.

use byzopt_fed::{Settings, Xyz};
use byzopt_proofs::instances::{
    Errors, Form, Heterogeneity, LowerBound, Problem, Scenario, trimmed_noise_bias,
};
use rayon::prelude::*;

use super::CLIENTS;
use crate::error::Result;

/// `cwtm` under the `far` attack; at f = 0 that is the plain mean.
pub struct Noisy {
    scenario: Scenario,
    pub settings: Settings,
}

impl Noisy {
    pub fn new(solver: &str, f: usize, sigma: f64, step: f64, beta: f64) -> Result<Self> {
        let instance = LowerBound::new(Form::Symmetric, CLIENTS, f, Heterogeneity::default())?;
        let [scenario, _] = instance.noisy(sigma)?.scenarios();
        let mut settings = scenario.settings(solver.parse()?);
        (settings.step, settings.momentum) =
            (Xyz { x: step, y: 4.0 * step, z: 4.0 * step }, Xyz::all(beta));
        Ok(Self { scenario, settings })
    }

    /// One error for each seed.
    pub fn errors(&self, rounds: u64, seeds: u64, pick: fn(Errors) -> f64) -> Result<Vec<f64>> {
        let (rule, attack) = ("cwtm".parse()?, "far".parse()?);
        let run = |seed| {
            let mut settings = self.settings.clone();
            settings.seed = seed;
            Ok(pick(self.scenario.measure(&rule, attack, &settings, rounds)?))
        };
        (0..seeds).into_par_iter().map(run).collect()
    }

    /// The mean error over the second half of each run, which lasts until the start is forgotten.
    pub fn floors(&self, seeds: u64) -> Result<Vec<f64>> {
        self.errors((12.0 / self.settings.step.x) as u64, seeds, |errors| errors.tail)
    }
}

/// 9τ²: the floor that attackers draw from messages with noise of variance 1.
pub fn unit_floor(f: usize) -> Result<f64> {
    Ok(9.0 * trimmed_noise_bias(CLIENTS, f)?.powi(2))
}
