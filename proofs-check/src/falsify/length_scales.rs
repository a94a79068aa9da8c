//! Finding the lengths that are built into a rule, such as a radius or a smoothing constant.
//!
//! Multiplying the rows by a factor multiplies the output of most rules by the same. A rule with a
//! length of its own acts in one way on rows far below it and in another far above. Its worst case
//! often lies in between, in one or two of the 200 powers of ten that the search may visit.

use std::collections::VecDeque;

use byzopt::Error;
use nalgebra::DMatrix;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::candidate::{Candidate, distance};
use super::options::Options;
use super::scorer::Scored;

/// Outputs that differ by less than this, in units of the rows, count as the same.
const SAME: f64 = 2e-3;

/// The bisection needs a limit, since a rule that draws random numbers changes at every scale.
const MAX_CALLS: usize = 64;

/// Rows with values from 1/16 to 1. They are skewed, so that their mean and their medians differ.
pub(super) fn probe(rng: &mut ChaCha8Rng, options: &Options) -> Candidate {
    let (n, d) = (options.n, options.dimension.unwrap_or(2));
    let points = DMatrix::from_fn(d, n, |_, _| rng.random_range(0.5..1.0_f64).powi(4));
    Candidate {
        points,
        honest: options.honest(),
        positions: (0..n).collect(),
        shares: options.shares(),
    }
}

/// The spreads of the rows at which the output for `probe` changes by more than its scale, found by
/// bisection on powers of two. `attempt` calls the rule, and gives None once the search is over.
pub(super) fn find(
    probe: &Candidate,
    options: &Options,
    mut attempt: impl FnMut(Candidate) -> Result<Option<Scored>, Error>,
) -> Result<Vec<f64>, Error> {
    let mut sample = |exponent: i32| -> Result<Sample, Error> {
        let scale = 2_f64.powi(exponent);
        let scored = attempt(Candidate { points: &probe.points * scale, ..probe.clone() })?;
        let output = scored.and_then(|scored| scored.output).unwrap_or_default();
        Ok(Sample { exponent, output: output.iter().map(|value| value / scale).collect() })
    };
    // No value of the probe may leave the range.
    let widest = (options.range.log2() as i32 - 6).max(0);
    let spread = probe.honest_moments().spread;
    let mut spans = VecDeque::from([(sample(-widest)?, sample(widest)?)]);
    let (mut lengths, mut calls_left) = (Vec::new(), MAX_CALLS.min(options.tries / 10));
    while let Some((low, high)) = spans.pop_front() {
        if distance(&low.output, &high.output) < SAME {
            continue;
        }
        let middle = low.exponent.midpoint(high.exponent);
        if high.exponent - low.exponent <= 2 || calls_left == 0 {
            lengths.push(spread * 2_f64.powi(middle));
        } else {
            let middle = sample(middle)?;
            spans.extend([(low, middle.clone()), (middle, high)]);
            calls_left -= 1;
        }
    }
    Ok(lengths)
}

/// The output for the probe times 2^`exponent`, divided by that factor.
#[derive(Clone)]
struct Sample {
    exponent: i32,
    output: Vec<f64>,
}
