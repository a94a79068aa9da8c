//! Runs on the symmetric instance with noise and no heterogeneity, and the floor they settle at.

use byzopt_fed::{Error, Settings, Xyz};
use rayon::prelude::*;
use statrs::distribution::{Binomial, Continuous, ContinuousCDF, DiscreteCDF, Normal};

use super::heterogeneity::Heterogeneity;
use super::lower_bound::{Form, LowerBound};
use super::problem::{Errors, Problem};

/// n and f.
type Size = (usize, usize);

/// Runs that differ only in their seed. They use `cwtm` under the `far` attack, or the plain mean
/// at f = 0, and η_y = η_z = 4η_x.
pub struct Runs {
    pub(crate) instance: LowerBound,
    /// The settings of every run, but for the seed.
    pub settings: Settings,
}

impl Runs {
    /// For n clients of which f attack, with noise `sigma`, and `step` as η_x.
    pub fn new(solver: &str, (n, f): Size, sigma: f64, step: f64) -> Result<Self, Error> {
        let instance = LowerBound::new(Form::Symmetric, n, f, Heterogeneity::default())?;
        let mut settings = instance.scenarios()[0].settings(solver.parse()?);
        settings.step = Xyz { x: step, y: 4.0 * step, z: 4.0 * step };
        Ok(Self { instance: instance.noisy(sigma)?, settings })
    }

    /// The schedules of Theorems 2 and 3: η = 0.5/√K and β = √(1 − 24η).
    pub fn scheduled(solver: &str, size: Size, sigma: f64, rounds: u64) -> Result<Self, Error> {
        let step = 0.5 / (rounds as f64).sqrt();
        Ok(Self::new(solver, size, sigma, step)?.momentum((1.0 - 24.0 * step).sqrt()))
    }

    /// Sets β for all three variables.
    #[must_use]
    pub fn momentum(mut self, beta: f64) -> Self {
        self.settings.momentum = Xyz::all(beta);
        self
    }

    /// One run for each of `seeds`, in parallel.
    pub fn measure(&self, rounds: u64, seeds: Vec<u64>) -> Result<Vec<Errors>, Error> {
        let rule = if self.instance.f == 0 { "mean" } else { "cwtm" }.parse()?;
        let (attack, [scenario, _]) = ("far".parse()?, self.instance.scenarios());
        let run = |seed| {
            let mut settings = self.settings.clone();
            settings.seed = seed;
            scenario.measure(&rule, attack, &settings, rounds)
        };
        seeds.into_par_iter().map(run).collect()
    }

    /// BR-FedBi's noise floor at σ = 1, which is 9τ² with the τ of [`trimmed_noise_bias`]. Each of
    /// the three messages is biased by τ times its noise, and the biases add.
    pub fn unit_floor((n, f): Size) -> Result<f64, Error> {
        Ok(9.0 * trimmed_noise_bias(n, f)?.powi(2))
    }
}

/// τ: the expected mean of the n − 2f largest of n − f standard normals.
///
/// When f attackers stand far above the honest messages, `cwtm` keeps just those values, so noise
/// of standard deviation σ biases it by τσ. That bias is BR-FedBi's noise floor.
///
/// # Errors
///
/// If 2f ≥ n.
pub fn trimmed_noise_bias(n: usize, f: usize) -> Result<f64, Error> {
    byzopt::kappa_lower_bound(n, f)?;
    if f == 0 {
        return Ok(0.0);
    }
    const STEP: f64 = 1.0 / 128.0;
    let (normal, honest) = (Normal::standard(), (n - f) as u64);
    // A value t is kept if at least f of the other honest values lie below it.
    let term = |t: f64| {
        let kept = Binomial::new(normal.cdf(t), honest - 1).map(|below| below.sf(f as u64 - 1));
        t * normal.pdf(t) * kept.unwrap_or(f64::NAN)
    };
    let integral: f64 = (-1024..=1024).map(|index| term(f64::from(index) * STEP) * STEP).sum();
    Ok(integral * honest as f64 / (n - 2 * f) as f64)
}
