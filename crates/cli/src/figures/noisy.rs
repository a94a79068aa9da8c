//! Marks for runs with noise: the mean and range over seeds.

use byzopt_proofs::instances::{Errors, Runs};

use crate::chart::Mark;
use crate::error::Result;

/// The expected error of the output after this many `rounds`, which are the mark's position.
pub fn average(runs: &Runs, rounds: u64, seeds: u64) -> Result<Mark> {
    Ok(spread(rounds as f64, runs.measure(rounds, (0..seeds).collect())?, |run| run.average))
}

/// The mean error over the second half of six runs, which last until the start is forgotten.
pub fn floor(x: f64, runs: &Runs) -> Result<Mark> {
    let rounds = (12.0 / runs.settings.step.x) as u64;
    Ok(spread(x, runs.measure(rounds, (0..6).collect())?, |run| run.tail))
}

fn spread(x: f64, runs: Vec<Errors>, error: fn(Errors) -> f64) -> Mark {
    Mark::spread(x, &runs.into_iter().map(error).collect::<Vec<_>>())
}
