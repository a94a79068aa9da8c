//! `clip+`: shortens each row that is longer than `radius` to that length.
//!
//! No rule behind it has a κ, since rows beyond the radius lose their length. Cost: O(nd).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[1.0f32, 1.0, 1e30], 3)?;
//! assert_eq!(byzopt::aggregate(&rows, "clip(radius=4)+mean", 1)?, [2.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::Entry;
use super::definition::{Part, StageBody, StageFacts};
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::Fault;
use crate::engine::scale::{Scaling, norms};
use crate::engine::source::{Source, Transform};
use crate::grammar::{float_argument, format_call};
use crate::guarantee::Guarantee;
use crate::magnitude::Magnitude;
use crate::real::Real;

const RADIUS: f64 = 2.0;

pub(super) const ENTRY: Entry = Entry {
    name: "clip",
    build: |call| Ok(Part::stage(Clip { radius: call.positive("radius", RADIUS)? })),
};

struct Clip {
    radius: f64,
}

impl StageFacts for Clip {
    fn text(&self) -> String {
        format_call(ENTRY.name, &[float_argument("radius", self.radius, RADIUS)])
    }

    fn guarantee(&self, _: Guarantee, _: usize, _: usize) -> Guarantee {
        Guarantee::NotRobust
    }

    fn is_beyond_repair(&self) -> bool {
        true
    }
}

impl StageBody for Clip {
    fn tuned<T: Real>(&self, source: &Source<T>, _: &Context) -> Result<Transform, Fault> {
        Ok(Transform::Scale(Scaling::clip(&norms(source)?, Magnitude::new(self.radius))?))
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], _: usize) -> Option<Vec<Vec<N>>> {
        let row = |i: usize| N::with_roots(rows, |rows| naive::clipped(&rows[i], self.radius));
        (0..rows.len()).map(row).collect()
    }
}
