//! Hyper-cleaning: y is a linear classifier, and training row j has the weight σ(x_j) in its loss.

use byzopt::Real;
use byzopt_fed::{Lower, Upper};
use rand::RngExt;

use super::entropy::{cross_entropy, miss_probability, sigmoid};
use super::learning::{At, Definition, Entry, upper_block};
use crate::data::Dataset;
use crate::network::Block;
use crate::split::Share;
use crate::stream::{Purpose, stream};

pub(super) const DEFINITION: Definition = Definition {
    name: "hyper-cleaning",
    lambda: 1e-3,
    is_linear: true,
    x_length: Some(|learning| learning.training_rows),
};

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

/// The mean of σ(x_j) times row j's cross-entropy.
pub(super) fn lower<T: Real>(at: At<T>, out: &mut Lower<T>) -> f64 {
    let At { learning, x, y, rows } = at;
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
pub(super) fn upper<T: Real>(at: At<T>, out: Upper<T>) -> f64 {
    let At { learning, y, rows, .. } = at;
    let measure = if learning.trusted { cross_entropy } else { miss_probability };
    let (weight, mut loss) = (1.0 / rows.1.len() as f64, 0.0);
    learning.network.pass([upper_block(y, out)], rows, &mut |sample| {
        sample.label = learning.class(learning.entries[sample.row].label as usize);
        loss += measure(sample, weight);
    });
    loss
}
