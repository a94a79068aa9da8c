//! What the server asks of its clients.

use serde::{Deserialize, Serialize};

use crate::solvers::Ask;
use crate::solvers::client_half::{Header, Outline};
use crate::stream::Moment;
use crate::xyz::Point;

/// The server's broadcast. It holds all that a [`Client`](crate::Client) needs, settings included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request<T> {
    pub(crate) moment: Moment,
    pub(crate) ask: Ask,
    pub(crate) batch: usize,
    pub(crate) point: Point<T>,
    /// What the solver passes on besides the point, such as its latest aggregate.
    pub(crate) carried: Vec<T>,
}

impl<T> Request<T> {
    /// The outline of the exchange, for a client that may have its own number of `local_steps`.
    pub(crate) fn outline(&self, local_steps: Option<u16>) -> Outline {
        let (point, carried) = (self.point.shape(), self.carried.len());
        let header =
            Header { round: self.moment.round, batch: self.batch, point, carried, local_steps };
        let outline = self.ask.outline(&header);
        Outline { is_consistent: outline.is_consistent && point.y == point.z, ..outline }
    }
}
