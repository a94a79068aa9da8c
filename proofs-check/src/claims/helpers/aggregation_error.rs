//! The aggregation error ξ = AGG(messages) − their honest mean, which Lemmas 9, 13 and 18 bound.

use byzopt::Rows;
use byzopt_fed::{Oracle, Simulation};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::rate_experiments::ATTACKED;
use super::statistics::Estimate;
use crate::claims::types::*;
use crate::instances::{Form, Heterogeneity, LowerBound, Problem};

/// The number of honest clients.
pub(crate) const HONEST: f64 = (ATTACKED.0 - ATTACKED.1) as f64;
/// The κ of `cwtm`.
pub(crate) const KAPPA: f64 = ATTACKED.1 as f64 / (ATTACKED.0 - 2 * ATTACKED.1) as f64;

/// ξ² for x, y and z, by run and round.
pub(crate) struct Squares(Vec<Vec<[f64; 3]>>);

impl Squares {
    /// `build` makes a scalar run from a seed. It uses `cwtm`, and its attackers come last.
    pub(crate) fn of<O: Oracle<f64>>(
        (rounds, runs): (usize, usize),
        stream: &mut ChaCha8Rng,
        build: impl Fn(u64) -> Fallible<Simulation<f64, O>> + Sync,
    ) -> Fallible<Self> {
        let seeds: Vec<u64> = (0..runs).map(|_| stream.random()).collect();
        let follow = |seed| {
            let mut run = build(seed)?;
            let round = |_| {
                run.run(1)?;
                // A coordinate-wise rule gives the same for the whole message as for its blocks.
                let output =
                    byzopt::aggregate(&Rows::from_slices(run.messages())?, "cwtm", ATTACKED.1)?;
                let honest = &run.messages()[..ATTACKED.0 - ATTACKED.1];
                let mean = |block: usize| {
                    honest.iter().map(|message| message[block]).sum::<f64>() / HONEST
                };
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
        stream: &mut ChaCha8Rng,
    ) -> Fallible<Self> {
        let instance = LowerBound::new(
            Form::Symmetric,
            ATTACKED.0,
            ATTACKED.1,
            Heterogeneity::new(zeta, zeta),
        )?;
        let [scenario, _] = instance.noisy(1.0)?.scenarios();
        Self::of(repeats, stream, |seed| {
            let mut settings = scenario.settings(solver.parse()?);
            (settings.seed, settings.momentum, settings.radius) =
                (seed, byzopt_fed::Xyz::all(BETA), RADIUS);
            Ok(scenario.simulate(&"cwtm".parse()?, "far".parse()?, &settings)?)
        })
    }

    /// E ξ² of one block, over the rounds from `first` on.
    pub(crate) fn mean(&self, block: usize, first: usize) -> Estimate {
        let mean = |run: &Vec<[f64; 3]>| {
            run[first..].iter().map(|round| round[block]).sum::<f64>() / (run.len() - first) as f64
        };
        Estimate::mean(&self.0.iter().map(mean).collect::<Vec<_>>())
    }

    /// E ξ² of one block, in the round where it is largest.
    pub(crate) fn worst_round(&self, block: usize) -> Estimate {
        let in_round = |round: usize| {
            Estimate::mean(&self.0.iter().map(|run| run[round][block]).collect::<Vec<_>>())
        };
        let worse =
            |a: Estimate, b: Estimate| if a.value > b.value || a.value.is_nan() { a } else { b };
        (1..self.0[0].len()).map(in_round).fold(in_round(0), worse)
    }
}

pub(crate) const BETA: f64 = 0.9;
pub(crate) const RADIUS: f64 = 1.0;

/// What Lemmas 9 and 13 bound, from ζ_f = ζ_g = `zeta` and the noise's share of σ² = 1: for x, y and
/// z, the name, the index of the block, and the printed bound of Lemma 9 over κ.
pub(crate) fn printed(zeta: f64, noise: f64) -> [(&'static str, usize, f64); 3] {
    let lower = zeta * zeta + noise * (1.0 + 1.0 / HONEST);
    // Both ρ²ζ_g² + ζ_f² and σ₁² gain the factor 1 + ρ².
    let upper = 2.0 * (1.0 + RADIUS * RADIUS) * lower;
    [("x", 0, upper), ("y", 1, lower), ("z", 2, upper)]
}
