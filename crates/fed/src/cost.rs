//! What a run has used.

use serde::{Deserialize, Serialize};

use crate::xyz::Shape;

/// What a run has used so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    /// The vectors that were aggregated. A round of BR-FedBi counts 3, as in the paper, although
    /// they travel in one message.
    pub communications: u64,
    /// The bytes of those vectors, up from each client and down to each client.
    pub bytes: u64,
    /// The sizes of the batches of all oracle calls of all honest clients. Upper and lower batches
    /// both count, and a batch that is evaluated at two points counts twice.
    pub samples: u64,
}

impl Cost {
    pub(crate) fn count_exchange<T>(&mut self, shape: Shape, clients: usize) {
        self.communications +=
            shape.into_array().iter().filter(|&&length| length > 0).count() as u64;
        self.bytes += (2 * clients * size_of::<T>()) as u64 * shape.total() as u64;
    }
}
