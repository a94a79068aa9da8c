//! Hyper-cleaning: y is a linear classifier, and training row j has the weight σ(x_j) in its loss.

use byzopt::Real;
use byzopt_fed::{Lower, Upper};
use rand::RngExt;

use super::entropy::{cross_entropy, miss_probability};
use super::{Learning, Problem, Rows, Task};
use crate::data::Dataset;
use crate::error::Error;
use crate::network::Block;
use crate::split::Share;
use crate::stream::{Purpose, stream};

/// What hyper-cleaning has learnt about one row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weight {
    /// The row, as an index into [`Dataset::labels`]. [`Dataset::origin`] finds it in its file.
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
        (self.learning.task == Task::HyperCleaning).then(|| owners.collect())
    }

    /// The weight of each row that hyper-cleaning trains on, in the order of the rows.
    ///
    /// # Errors
    ///
    /// If the task is another, or x or y has the wrong length.
    pub fn weights<T: Real>(&self, x: &[T], y: &[T]) -> Result<Vec<Weight>, Error> {
        let learning = &*self.learning;
        if learning.task != Task::HyperCleaning {
            return Err(Error::Invalid(format!("{} does not weigh its rows", learning.task)));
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

/// One row of the data set, as the clients see it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) label: u32,
    /// Of its weight in x, if it is a training row.
    pub(super) place: u32,
}

/// Lays the training rows out in x, client after client, and redraws each one's label with the
/// probability `corruption`.
pub(super) fn entries(data: &Dataset, shares: &[Share], corruption: f64, seed: u64) -> Vec<Entry> {
    let (mut stream, classes) = (stream(seed, Purpose::Corruption), data.classes().len() as u32);
    let mut entries: Vec<_> =
        data.labels().iter().map(|&label| Entry { label, place: u32::MAX }).collect();
    for (place, &row) in (0..).zip(shares.iter().flat_map(Share::training)) {
        // Both are always drawn, so a higher rate corrupts the same rows alike, and more.
        let (chance, other) = (stream.random::<f64>(), stream.random_range(0..classes));
        let label = if chance < corruption { other } else { entries[row].label };
        entries[row] = Entry { label, place };
    }
    entries
}

pub(super) fn sigmoid(value: f64) -> f64 {
    1.0 / (1.0 + (-value).exp())
}

/// The mean of σ(x_j) times row j's cross-entropy.
pub(super) fn lower<T: Real>(
    learning: &Learning,
    (x, y): (&[T], &[T]),
    rows: Rows,
    out: &mut Lower<T>,
) -> f64 {
    let mut cross = out.cross_product.as_deref_mut();
    // Only the batch's rows get a value below.
    cross.iter_mut().for_each(|cross| cross.fill(T::zero()));
    let block = Block {
        parameters: y,
        direction: (out.hessian_product.is_some() || cross.is_some()).then_some(out.direction),
        gradient: out.gradient.as_deref_mut(),
        product: out.hessian_product.as_deref_mut(),
    };
    let (count, mut loss) = (rows.1.len() as f64, 0.0);
    learning.network.pass([block], rows, &mut |sample| {
        let Entry { label, place } = learning.entries[sample.row];
        let logit = x[place as usize].widen();
        sample.label = learning.class(label as usize);
        loss += cross_entropy(sample, sigmoid(logit) / count);
        if let Some(cross) = &mut cross {
            // The row's part of ⟨∇_y g, v⟩ holds σ as a factor, and σ' = σ·(1 − σ).
            let pairs = sample.error.iter().zip(&sample.logits_change);
            let slope: f64 = pairs.map(|(error, change)| error * change).sum();
            cross[place as usize] = T::narrow(slope * sigmoid(-logit));
        }
    });
    loss
}

/// On trusted rows, the mean cross-entropy.
///
/// On rows as noisy as the training rows, that loss is least for a model that learns the noise, so
/// nothing would be cleaned. The mean of 1 − p_label stands in: its sum over all labels is
/// constant, so labels redrawn uniformly only scale its expected gradient.
pub(super) fn upper<T: Real>(learning: &Learning, y: &[T], rows: Rows, out: Upper<T>) -> f64 {
    if let Some(gradient) = out.gradient_x {
        gradient.fill(T::zero());
    }
    let measure = if learning.trusted { cross_entropy } else { miss_probability };
    let (weight, mut loss) = (1.0 / rows.1.len() as f64, 0.0);
    let block = Block { gradient: out.gradient_y, ..Block::new(y) };
    learning.network.pass([block], rows, &mut |sample| {
        sample.label = learning.class(learning.entries[sample.row].label as usize);
        loss += measure(sample, weight);
    });
    loss
}
