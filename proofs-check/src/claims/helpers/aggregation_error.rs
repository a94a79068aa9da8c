//! The aggregation error ξ = AGG(messages) − their honest mean, which Lemmas 9, 13 and 18 bound.

use byzopt::Rows;
use byzopt_fed::{Oracle, Simulation, Xyz};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::rate_experiments::ATTACKED;
use super::statistics::Estimate;
use crate::claims::types::Fallible;
use crate::instances::{Form, Heterogeneity, LowerBound, Problem};

const N: usize = ATTACKED.0;
const F: usize = ATTACKED.1;
/// The number of honest clients.
pub(crate) const HONEST: f64 = (N - F) as f64;
/// The κ of `cwtm`.
pub(crate) const KAPPA: f64 = F as f64 / (N - 2 * F) as f64;
/// The momentum β, and the radius ρ of the ball that z is projected on.
pub(crate) const BETA: f64 = 0.9;
const RADIUS: f64 = 1.0;

/// ξ² for x, y and z, by run and round.
pub(crate) struct SquaredErrors(Vec<Vec<[f64; 3]>>);

impl SquaredErrors {
    /// Follows the runs that `build` makes from a seed. They must have scalar variables, use `cwtm`
    /// and have their attackers last.
    pub(crate) fn of<O: Oracle<f64>>(
        (rounds, runs): (usize, usize),
        rng: &mut ChaCha8Rng,
        build: impl Fn(u64) -> Fallible<Simulation<f64, O>> + Sync,
    ) -> Fallible<Self> {
        let seeds: Vec<u64> = (0..runs).map(|_| rng.random()).collect();
        let follow = |seed| {
            let mut run = build(seed)?;
            let round = |_| {
                run.run(1)?;
                // A coordinate-wise rule gives the same for the whole message as for its blocks.
                let output = byzopt::aggregate(&Rows::from_slices(run.messages())?, "cwtm", F)?;
                let honest = &run.messages()[..N - F];
                let mean = |block: usize| honest.iter().map(|row| row[block]).sum::<f64>() / HONEST;
                Ok(std::array::from_fn(|block| (output[block] - mean(block)).powi(2)))
            };
            (0..rounds).map(round).collect::<Fallible<_>>()
        };
        seeds.into_par_iter().map(follow).collect::<Fallible<_>>().map(Self)
    }

    /// On the symmetric instance with σ = 1, ζ_f = ζ_g = `zeta` and β = 0.9, under `far`.
    pub(crate) fn on_instance(
        solver: &str,
        zeta: f64,
        repeats: (usize, usize),
        rng: &mut ChaCha8Rng,
    ) -> Fallible<Self> {
        let instance = LowerBound::new(Form::Symmetric, N, F, Heterogeneity::new(zeta, zeta))?;
        let [scenario, _] = instance.noisy(1.0)?.scenarios();
        Self::of(repeats, rng, |seed| {
            let mut settings = scenario.settings(solver.parse()?);
            (settings.seed, settings.momentum, settings.radius) = (seed, Xyz::all(BETA), RADIUS);
            Ok(scenario.simulate(&"cwtm".parse()?, "far".parse()?, &settings)?)
        })
    }

    /// E ξ² of one block, over the rounds from `first` on.
    pub(crate) fn mean(&self, block: usize, first: usize) -> Estimate {
        let mean = |run: &Vec<[f64; 3]>| {
            run[first..].iter().map(|round| round[block]).sum::<f64>() / (run.len() - first) as f64
        };
        Estimate::mean(self.0.iter().map(mean))
    }

    /// E ξ² of one block, in the round where it is largest.
    pub(crate) fn worst_round(&self, block: usize) -> Estimate {
        let in_round = |round: usize| Estimate::mean(self.0.iter().map(|run| run[round][block]));
        let worse =
            |a: Estimate, b: Estimate| if a.value > b.value || a.value.is_nan() { a } else { b };
        (1..self.0[0].len()).map(in_round).fold(in_round(0), worse)
    }
}

/// The bounds of Lemma 9 as printed, over κ, for ζ_f = ζ_g = `zeta` and σ² = `variance`. Each comes
/// with its variable's name and the index of that variable's block in a message.
pub(crate) fn printed_bounds(zeta: f64, variance: f64) -> [(&'static str, usize, f64); 3] {
    let lower = zeta * zeta + variance * (1.0 + 1.0 / HONEST);
    // Both ρ²ζ_g² + ζ_f² and σ₁² gain the factor 1 + ρ².
    let upper = 2.0 * (1.0 + RADIUS * RADIUS) * lower;
    [("x", 0, upper), ("y", 1, lower), ("z", 2, upper)]
}
