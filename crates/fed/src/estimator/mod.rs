//! What a client computes for each kind of request.

pub(crate) mod anarchic;
pub(crate) mod directions;
pub(crate) mod momentum;
pub(crate) mod page;
pub(crate) mod planes;
pub(crate) mod sub_loop;
pub(crate) mod tracking;

use byzopt::Real;

use crate::batch::Batch;
use crate::error::OracleError;
use crate::oracle::{Lower, Oracle, Upper};
use crate::stream::{Moment, Purpose};

pub(crate) type Computed = Result<(), OracleError>;

/// A client's oracle during one exchange. It names the batches and counts their samples.
pub(crate) struct Sampler<'a, T> {
    pub(crate) oracle: &'a mut dyn Oracle<T>,
    pub(crate) moment: Moment,
    pub(crate) client: usize,
    /// The size of the batches.
    pub(crate) size: usize,
    /// Calls on one level with the same `draw` see the same samples.
    pub(crate) draw: u16,
    pub(crate) samples: u64,
}

impl<T: Real> Sampler<'_, T> {
    pub(crate) fn lower(&mut self, x: &[T], y: &[T], out: Lower<T>) -> Computed {
        let batch = self.batch(Purpose::LowerBatch);
        self.oracle.lower(x, y, &batch, out).map(drop)
    }

    pub(crate) fn upper(&mut self, x: &[T], y: &[T], out: Upper<T>) -> Computed {
        let batch = self.batch(Purpose::UpperBatch);
        self.oracle.upper(x, y, &batch, out).map(drop)
    }

    fn batch(&mut self, purpose: Purpose) -> Batch {
        self.samples = self.samples.saturating_add(self.size as u64);
        Batch {
            moment: self.moment,
            client: self.client,
            purpose,
            draw: self.draw,
            size: self.size,
        }
    }
}
