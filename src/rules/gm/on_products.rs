//! Weiszfeld's steps on the n × n products of the rows, with no pass between them.
//!
//! The estimate is v = c + Σ wⱼ·yⱼ, with c the start and yⱼ = xⱼ − c. The products give its
//! distances dᵢ, and with βᵢ = 1/dᵢ the unit vectors from it sum to
//!
//! Σ βᵢ·(xᵢ − v) = Σ (βᵢ − wᵢ·Σβ)·yᵢ.
//!
//! A step sets w = β/Σβ, so as the steps converge each coefficient goes to zero by itself. The
//! residual is thus at most Σ |βᵢ − wᵢ·Σβ|·‖yᵢ‖, in which nothing cancels, plus the relative errors
//! of the dᵢ, which the products bound. That proves the residual without a pass to measure it.
//!
//! Those errors grow as v nears a row. So a median on a row, or very near one, is left to passes.

use crate::floats::{Magnitude, argmin, power_of_two};
use crate::passes::{Fault, Passes, Point, Products, UnitVectors};

/// With more rows, or fewer columns for each row, the products cost more than the passes they save.
const MOST_ROWS: usize = 256;
const LEAST_COLUMNS_A_ROW: usize = 16;

/// The steps that may be taken, beyond those that together cost about one pass.
const SPARE_STEPS: usize = 20;
const MOST_STEPS: usize = 2000;

pub(super) enum Found {
    /// The provider's point is on it.
    Median,
    /// The rows' distances from a point to go on from. One is zero only if that point is a row.
    Estimate(Vec<Magnitude>),
}

/// Each row `counts` so many times, and the residual to reach is `tolerance`.
pub(super) fn search(
    passes: &mut dyn Passes,
    start: Point,
    counts: &[f64],
    tolerance: f64,
) -> Result<Found, Fault> {
    let (n, d) = (passes.n(), passes.d());
    if n > MOST_ROWS || d < LEAST_COLUMNS_A_ROW * n {
        return passes.move_and_measure(start).map(Found::Estimate);
    }
    let products = passes.move_and_multiply(start, true)?;
    let first =
        products.as_ref().and_then(|products| Estimate::new(products, vec![0.0; n], counts));
    let Some((products, mut estimate)) = products.zip(first) else {
        return passes.move_and_measure(Point::Current).map(Found::Estimate);
    };
    // Steps are cheap, so they go on past the tolerance for as long as they gain anything.
    for _ in 0..(SPARE_STEPS + d / (4 * n)).min(MOST_STEPS) {
        let next = Estimate::new(&products, estimate.next_weights(), counts);
        match next.filter(|next| next.uncertainty < tolerance) {
            Some(next) if estimate.residual > tolerance || next.residual < estimate.residual => {
                estimate = next;
            }
            Some(_) => break,
            None => return Ok(Found::Estimate(estimate.on_nearest_row())),
        }
    }
    if estimate.residual > tolerance {
        return Ok(Found::Estimate(estimate.distances));
    }
    let units = UnitVectors::new((0..n).map(|i| Magnitude::new(products.get(i, i))).collect())?;
    let terms =
        units.lengths.iter().zip(&estimate.weights).map(|(&length, &weight)| length * weight);
    let length = estimate.distances[argmin(&estimate.distances)];
    let weights = &Vec::from_iter(terms.map(|term| (term / length).to_f64()));
    passes.move_to(Point::StepAlongUnits { units: &units, weights, length })?;
    Ok(Found::Median)
}

struct Estimate {
    weights: Vec<f64>,
    distances: Vec<Magnitude>,
    betas: Vec<f64>,
    /// A bound on the residual, and the part of it that is due to the errors of the distances.
    residual: f64,
    uncertainty: f64,
}

impl Estimate {
    /// None if a square is so large or so small that overflow or underflow could matter.
    fn new(products: &Products, weights: Vec<f64>, counts: &[f64]) -> Option<Self> {
        let (n, squares) = (weights.len(), products.squares_after_step(&weights));
        let safe = products.accuracy.least_safe.max(power_of_two(-600))..power_of_two(400);
        if !squares.iter().all(|(square, size)| safe.contains(square) && *size < safe.end) {
            return None;
        }
        // The second term covers the arithmetic on the table, here and in the last pass.
        let error = products.accuracy.error + 4.0 * (n + 4) as f64 * f64::EPSILON;
        let (mut betas, mut uncertainty) = (Vec::with_capacity(n), 0.0);
        for (&(square, size), count) in squares.iter().zip(counts) {
            betas.push(count / square.sqrt());
            uncertainty += count * (2.0 * error * size / square);
        }
        let total: f64 = betas.iter().sum();
        let left = |i: usize| (betas[i] - weights[i] * total).abs() * products.get(i, i).sqrt();
        let residual = (0..n).map(left).sum::<f64>() * (1.0 + error) + uncertainty;
        let distances = squares.iter().map(|(square, _)| Magnitude::new(square.sqrt())).collect();
        Some(Self { weights, distances, betas, residual, uncertainty })
    }

    fn next_weights(&self) -> Vec<f64> {
        let total: f64 = self.betas.iter().sum();
        self.betas.iter().map(|beta| beta / total).collect()
    }

    /// Distances that send the search by passes to the nearest row.
    fn on_nearest_row(mut self) -> Vec<Magnitude> {
        let nearest = argmin(&self.distances);
        self.distances[nearest] = Magnitude::ZERO;
        self.distances
    }
}
