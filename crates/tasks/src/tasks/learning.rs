//! What defines a task, and what its losses work with.

use std::sync::Arc;

use byzopt::Real;
use byzopt_fed::{Lower, Upper};

use super::entropy::cross_entropy;
use crate::data::{Dataset, Samples};
use crate::error::Error;
use crate::network::{Block, Network, Source};

/// The facts about a task, beside its two losses.
#[derive(Debug)]
pub(super) struct Definition {
    pub(super) name: &'static str,
    /// The default λ.
    pub(super) lambda: f64,
    /// Whether the network is a linear classifier, whatever the data.
    pub(super) is_linear: bool,
    /// The length of x, which starts at 0, if y is the whole network. With `None`, y is the last
    /// layer and x all layers before it.
    pub(super) x_length: Option<fn(&Learning) -> usize>,
}

/// A task's lower loss without the term in λ, and its upper loss. Each overwrites the derivatives
/// that are asked for, and returns its value.
pub(super) type Losses<T> = (fn(At<T>, &mut Lower<T>) -> f64, fn(At<T>, Upper<T>) -> f64);

/// Where a loss is evaluated.
pub(super) struct At<'a, T> {
    pub(super) learning: &'a Learning,
    pub(super) x: &'a [T],
    pub(super) y: &'a [T],
    pub(super) rows: Rows<'a>,
}

/// Some rows of a set of samples.
pub(super) type Rows<'a> = (&'a Samples, &'a [usize]);

/// What the clients of a problem have in common.
#[derive(Clone, Debug)]
pub(super) struct Learning {
    pub(super) definition: &'static Definition,
    pub(super) data: Dataset,
    pub(super) network: Arc<Network>,
    pub(super) lambda: f64,
    /// Of the rows that the split divides.
    pub(super) class_counts: Vec<usize>,
    /// In hyper-cleaning, one for each row of the data. A copy for a client shares them.
    pub(super) entries: Arc<[Entry]>,
    /// The rows in the lower losses of all clients.
    pub(super) training_rows: usize,
    pub(super) trusted: bool,
    /// Set only in the copy that a label-flipping client holds.
    pub(super) flipped: bool,
}

/// One row of the data set, as the clients see it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) label: u32,
    /// Of its weight in x, if it is a training row.
    pub(super) place: u32,
}

impl Learning {
    /// The class that the losses take a row with this label for.
    pub(super) fn class(&self, label: usize) -> usize {
        if self.flipped { self.network.classes() - 1 - label } else { label }
    }

    /// The lengths of x and y.
    pub(super) fn shape(&self) -> (usize, usize) {
        let (all, last) = (self.network.parameters(), self.network.last_layer_parameters());
        self.definition.x_length.map_or((all - last, last), |length| (length(self), all))
    }

    pub(super) fn require_shape<T>(&self, x: &[T], y: &[T]) -> Result<(), Error> {
        require_length("x", x.len(), self.shape().0)?;
        require_length("y", y.len(), self.shape().1)
    }

    /// The mean cross-entropy, with the derivatives that the `blocks` ask for.
    pub(super) fn mean_loss<T: Real, const N: usize>(
        &self,
        blocks: [Block<T>; N],
        rows: Rows,
    ) -> f64 {
        let (weight, mut loss) = (1.0 / rows.1.len() as f64, 0.0);
        self.network.pass(blocks, rows, &mut |sample| {
            sample.label = self.class(sample.label);
            loss += cross_entropy(sample, weight);
        });
        loss
    }
}

/// y as the block of an upper loss that does not depend on x.
pub(super) fn upper_block<'a, T: Real>(y: &'a [T], out: Upper<'a, T>) -> Block<'a, T> {
    out.gradient_x.unwrap_or_default().fill(T::zero());
    Block { gradient: out.gradient_y, ..Block::new(y) }
}

pub(super) fn require_length(name: &str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name} has {found} values, but the task needs {expected}")))
}

impl<T: Real> Source<T> for Samples {
    fn label(&self, row: usize) -> usize {
        self.label(row)
    }

    fn gather_columns(&self, rows: &[usize], out: &mut [T]) {
        self.gather_columns(rows, out);
    }

    fn gather_rows(&self, rows: &[usize], out: &mut [T]) {
        self.gather_rows(rows, out);
    }
}
