//! `clip+`: shortens each row that is longer than `radius` to that length.
//!
//! No rule behind it has a κ, since rows beyond the radius lose their length. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0f32, 1.0, 1e30], 3)?;
//! assert_eq!(byzopt::aggregate(&rows, "clip(radius=4)+mean", 1)?, [2.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Part, StageDefinition};
use super::naive::{self, Number};
use crate::floats::{Magnitude, square_roots};
use crate::grammar::Call;
use crate::memory;
use crate::passes::{Centre, Fault, Passes, Transform};

struct Clip {
    radius: f64,
}

pub(super) fn build(call: &mut Call) -> Result<Part, String> {
    Ok(Part::stage(Clip { radius: call.positive("radius", 2.0)? }))
}

impl StageDefinition for Clip {
    fn guarantee(&self, _: Guarantee, _: usize, _: usize) -> Guarantee {
        Guarantee::NotRobust
    }

    fn is_beyond_repair(&self) -> bool {
        true
    }

    fn depends_on_origin(&self) -> bool {
        true
    }

    fn run(&self, passes: &mut dyn Passes, _: &Context) -> Result<(), Fault> {
        let norms = norms(passes)?;
        Ok(passes.transform(clipping(&norms, Magnitude::new(self.radius))?)?)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<Vec<N>>> {
        let row = |i: usize| N::with_roots(rows, |rows| naive::clipped(&rows[i], self.radius));
        (0..rows.len()).map(row).collect()
    }
}

/// Each row's length. It is measured in `f64`, because an error in it would move the shortened row.
pub(super) fn norms(passes: &mut dyn Passes) -> Result<Vec<Magnitude>, Fault> {
    passes.squared_distances(Centre::Origin).map(square_roots)
}

/// Shortens the rows, which have these `norms`, to at most `radius`.
pub(super) fn clipping(
    norms: &[Magnitude],
    radius: Magnitude,
) -> Result<Transform<'static>, Error> {
    let roots = norms.iter().map(|&norm| clipping_root(norm, radius));
    memory::collect(roots.enumerate()).map(Transform::Scale)
}

/// The square root of the factor that shortens `length` to at most `radius`.
pub(super) fn clipping_root(length: Magnitude, radius: Magnitude) -> f64 {
    if length > radius { (radius / length).sqrt().to_f64() } else { 1.0 }
}
