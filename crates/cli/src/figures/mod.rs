//! The project's figures. Every point is computed when a figure is drawn.

mod breakdown;
pub mod error_vs_delta;
mod error_vs_rounds;
mod floors;
mod kappa;
mod noisy;

use rayon::prelude::*;

use crate::chart::{Figure, Mark};
use crate::error::Result;

type Draw = fn() -> Result<Figure>;

pub const CATALOGUE: [(&str, Draw); 5] = [
    (error_vs_delta::NAME, error_vs_delta::figure),
    ("error-vs-rounds", error_vs_rounds::figure),
    ("floors", floors::figure),
    ("breakdown", breakdown::figure),
    ("kappa", kappa::figure),
];

/// The number of clients in the paper's experiments.
const CLIENTS: usize = 25;

/// The numbers of attackers where a point costs a search.
const SEARCHED: [usize; 7] = [1, 3, 5, 7, 9, 11, 12];

const DELTA: &str = "share of attackers δ";
const ERROR: &str = "error ‖∇Φ(x)‖²";

fn delta(f: usize) -> f64 {
    f as f64 / CLIENTS as f64
}

/// Computes one mark for each input, in parallel.
fn marks<I: Send>(
    inputs: impl IntoIterator<Item = I>,
    mark: impl Fn(I) -> Result<Mark> + Send + Sync,
) -> Result<Vec<Mark>> {
    inputs.into_iter().collect::<Vec<I>>().into_par_iter().with_max_len(1).map(mark).collect()
}

/// [`marks`] for every number of attackers that 25 clients can bear.
fn over_delta(mark: impl Fn(usize) -> Result<Mark> + Send + Sync) -> Result<Vec<Mark>> {
    marks(1..=CLIENTS / 2, mark)
}
