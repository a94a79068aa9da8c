//! The name of a mini-batch.

use rand::Rng;

use crate::stream::{Moment, Purpose};

/// The key of a mini-batch. An oracle must draw the same samples whenever it gets an equal batch:
/// PAGE evaluates one batch at two points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    pub(crate) moment: Moment,
    pub(crate) client: usize,
    pub(crate) purpose: Purpose,
    /// Calls on one level with the same `draw` see the same samples.
    pub(crate) draw: u16,
    pub(crate) size: usize,
}

impl Batch {
    /// A batch for calling an oracle outside a run.
    pub fn new(seed: u64, size: usize) -> Self {
        Self { moment: Moment::first(seed), client: 0, purpose: Purpose::LowerBatch, draw: 0, size }
    }

    /// The number of samples to average over.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The batch's own ChaCha stream, from its start.
    pub fn rng(&self) -> impl Rng + use<> {
        self.moment.stream(self.client, self.purpose, self.draw)
    }

    /// The batch as distinct indices below `rows`; all of them if there are too few to fill it.
    pub fn indices(&self, rows: usize) -> Vec<usize> {
        if rows <= self.size {
            return (0..rows).collect();
        }
        rand::seq::index::sample(&mut self.rng(), rows, self.size).into_vec()
    }
}
