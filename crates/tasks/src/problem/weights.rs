//! What hyper-cleaning has learnt about the rows, and whose they are.

use byzopt::Real;

use super::Problem;
use crate::error::Error;
use crate::network::Block;
use crate::tasks::Task;
use crate::tasks::entropy::sigmoid;

/// What hyper-cleaning has learnt about one row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weight {
    /// The row, as an index into [`Dataset::labels`](crate::Dataset::labels).
    /// [`Dataset::origin`](crate::Dataset::origin) finds it in its file.
    pub row: usize,
    /// The client that holds it.
    pub client: usize,
    /// The class that it was trained as, after any corruption.
    pub label: usize,
    /// The class that the model gives it.
    pub predicted: usize,
    /// From 0 to 1. A low weight suggests a wrong label.
    pub weight: f64,
}

impl Problem {
    /// In hyper-cleaning, the client that holds the row of each entry of x. Under attack, give them
    /// to [`Simulation::with_owners`](byzopt_fed::Simulation::with_owners). In the other tasks all
    /// clients share x.
    pub fn owners(&self) -> Option<Vec<Option<usize>>> {
        let shares = self.shares.iter().enumerate();
        let owners = shares.flat_map(|(client, share)| vec![Some(client); share.training().len()]);
        (self.task == Task::HyperCleaning).then(|| owners.collect())
    }

    /// The weight of each row that hyper-cleaning trains on, in the order of the rows.
    ///
    /// # Errors
    ///
    /// If the task is another, or x or y has the wrong length.
    pub fn weights<T: Real>(&self, x: &[T], y: &[T]) -> Result<Vec<Weight>, Error> {
        let learning = &*self.learning;
        if self.task != Task::HyperCleaning {
            return Err(Error::Invalid(format!("{} does not weigh its rows", self.task)));
        }
        learning.require_shape(x, y)?;
        let mut weights = Vec::with_capacity(x.len());
        for (client, share) in self.shares.iter().enumerate() {
            let rows = (learning.data.training(), share.training());
            learning.network.pass([Block::new(y)], rows, &mut |sample| {
                let (logits, entry) = (&sample.logits, learning.entries[sample.row]);
                let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
                weights.push(Weight {
                    row: sample.row,
                    client,
                    label: entry.label as usize,
                    predicted: best.unwrap_or_default(),
                    weight: sigmoid(x[entry.place as usize].widen()),
                });
            });
        }
        weights.sort_unstable_by_key(|weight| weight.row);
        Ok(weights)
    }
}
