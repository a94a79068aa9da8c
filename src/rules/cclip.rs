//! `cclip`: centered clipping (Karimireddy et al. 2021). It takes `steps` of
//!
//! v ← v + (1/n)·Σ (xᵢ − v)·min(1, radius / ‖xᵢ − v‖),
//!
//! from the aggregator's last output, and from zero at first. There is no κ: a call moves v by at
//! most steps × radius, wherever the rows are. Cost: O(nd) a step.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0f32, 1.0, 1e30], 3)?;
//! assert_eq!(byzopt::aggregate(&rows, "cclip(radius=4)", 1)?, [2.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::clip::clipping_root;
use super::definition::{Context, Error, Guarantee, Outcome, Part, RuleDefinition};
use super::naive::{self, Number};
use super::rfa::MAX_STEPS;
use crate::floats::Magnitude;
use crate::grammar::Call;
use crate::memory;
use crate::passes::{Passes, Point};

struct Cclip {
    radius: f64,
    steps: usize,
}

pub(super) fn build(call: &mut Call) -> Result<Part, String> {
    let radius = call.positive("radius", 100.0)?;
    Ok(Part::rule(Cclip { radius, steps: call.count("steps", 1, MAX_STEPS)? }))
}

impl Cclip {
    /// The square root of each row's clipping factor.
    fn roots(&self, distances: &[Magnitude]) -> Result<Vec<f64>, Error> {
        let radius = Magnitude::new(self.radius);
        memory::collect(distances.iter().map(|&distance| clipping_root(distance, radius)))
    }
}

/// A step as a weighted mean, in which v keeps the weight that clipping takes from the rows.
fn step(roots: &[f64]) -> Point<'_> {
    let current_weight = Some(roots.iter().map(|root| 1.0 - root * root).sum());
    Point::WeightedMean { roots, current_weight }
}

impl RuleDefinition for Cclip {
    fn guarantee(&self, _: usize, _: usize) -> Result<Guarantee, Error> {
        Ok(Guarantee::NotRobust)
    }

    fn is_beyond_repair(&self) -> bool {
        true
    }

    fn remembers(&self) -> bool {
        true
    }

    fn depends_on_origin(&self) -> bool {
        true
    }

    fn run(&self, passes: &mut dyn Passes, _: &Context) -> Outcome {
        let mut roots = self.roots(&passes.move_and_measure(Point::Previous)?)?;
        for _ in 1..self.steps {
            roots = self.roots(&passes.move_and_measure(step(&roots))?)?;
        }
        passes.move_to(step(&roots))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<N>> {
        N::with_roots(rows, |rows| {
            (0..self.steps).fold(vec![0.0; rows[0].len()], |point, _| {
                let clipped = |row: &Vec<f64>| {
                    let gap: Vec<f64> = row.iter().zip(&point).map(|(x, v)| x - v).collect();
                    naive::clipped(&gap, self.radius)
                };
                let step = naive::mean(&rows.iter().map(clipped).collect::<Vec<_>>());
                point.iter().zip(step).map(|(v, step)| v + step).collect()
            })
        })
    }
}
