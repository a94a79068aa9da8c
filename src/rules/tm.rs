//! `tm`: the BR-FedBi paper's Trimmed Mean. It ranks the rows by their distance to the mean, drops
//! the f nearest and the f farthest, and averages the rest.
//!
//! It is not robust for f ≥ 2: attackers drag the mean half-way to themselves and so take the
//! middle ranks, as below. Of equally distant rows the lower index ranks first. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0, 1.0, -2.0, 20.0, 30.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "tm", 2)?, [20.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::mean::Mean;
use super::naive::{self, Number};
use crate::memory;
use crate::passes::{Centre, Passes, Point};

pub(super) struct Tm;

impl RuleDefinition for Tm {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        if f == 1 { Ok(Guarantee::Unknown) } else { Mean.guarantee(n, f) }
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let (n, f) = (passes.n(), context.f());
        let mut order = memory::collect(0..n)?;
        // The mean is not made the point: rounded to f32, it would decide the ranks of clustered
        // rows.
        let distances = passes.squared_distances(Centre::Mean(&order))?;
        order.sort_unstable_by_key(|&i| (distances[i], i));
        passes.move_to(Point::Mean(&order[f..n - f]))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        let order = naive::by_distance(rows, &naive::mean(rows));
        Some(naive::mean_of(rows, &order[f..rows.len() - f]))
    }
}
