//! Where the point is during a pass, and where it goes.

use super::scratch::Buffer;
use super::tile::Tile;
use crate::error::Error;
use crate::passes::Fault;

/// Takes the values of a result from a column on. It is called on any thread, in any order.
pub type Sink<'a, T> = dyn Fn(usize, &mut [T]) -> Result<(), Error> + Sync + 'a;

/// A point that is not stored, but worked out again for each tile.
pub(super) trait Replay<T>: Sync {
    /// Writes the point's values for the tile that begins at the column `first`.
    fn replay(
        &self,
        first: usize,
        tile: Tile<T>,
        out: &mut [T],
        buffer: &mut Buffer,
    ) -> Result<(), Fault>;
}

/// Where a pass finds each tile's part of the point.
pub(super) enum Place<'a, T> {
    /// The pass does not use the point.
    Nowhere,
    Stored(&'a mut [T]),
    /// What the pass makes of it goes to the sink, or is forgotten.
    Replayed(&'a dyn Replay<T>, Option<&'a Sink<'a, T>>),
}

impl<'a, T> Place<'a, T> {
    /// The place of the next `length` columns.
    pub(super) fn split_off(&mut self, length: usize) -> Self {
        match self {
            Self::Nowhere => Self::Nowhere,
            Self::Stored(values) => {
                Self::Stored(values.split_off_mut(..length).unwrap_or_default())
            }
            Self::Replayed(point, sink) => Self::Replayed(*point, *sink),
        }
    }
}
