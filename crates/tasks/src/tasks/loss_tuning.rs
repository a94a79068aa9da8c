//! Loss tuning: y is the whole network, and x = (δ, ℓ) shapes the loss that trains it.

use byzopt::Real;
use byzopt_fed::{Lower, Upper};

use super::entropy::{cross_entropy, sigmoid};
use super::learning::{At, Definition, upper_block};
use crate::network::Block;

pub(super) const DEFINITION: Definition = Definition {
    name: "loss-tuning",
    lambda: 0.0,
    is_linear: false,
    x_length: Some(|learning| 2 * learning.network.classes()),
};

/// The vector-scaling loss: the cross-entropy of σ(δ)∘s + ℓ, for logits s.
pub(super) fn lower<T: Real>(at: At<T>, out: &mut Lower<T>) -> f64 {
    let At { learning, x, y, rows } = at;
    let classes = learning.network.classes();
    let (deltas, offsets) = x.split_at(classes);
    let scales: Vec<f64> = deltas.iter().map(|delta| sigmoid(delta.widen())).collect();
    let directed = out.hessian_product.is_some() || out.cross_product.is_some();
    let block = Block {
        parameters: y,
        direction: directed.then_some(out.direction),
        gradient: out.gradient.as_deref_mut(),
        product: out.hessian_product.as_deref_mut(),
    };
    let (weight, mut loss) = (1.0 / rows.1.len() as f64, 0.0);
    let (mut cross, mut raw) = (vec![0.0; x.len()], vec![(0.0, 0.0); classes]);
    learning.network.pass([block], rows, &mut |sample| {
        for (class, scale) in scales.iter().enumerate() {
            raw[class] = (sample.logits[class], sample.logits_change[class]);
            sample.logits[class] = scale * sample.logits[class] + offsets[class].widen();
            sample.logits_change[class] *= scale;
        }
        sample.label = learning.class(sample.label);
        loss += cross_entropy(sample, weight);
        for (class, (scale, (logit, change))) in scales.iter().zip(&raw).enumerate() {
            // ⟨∇_y g, v⟩ is ⟨error, σ(δ)∘ṡ⟩, and both factors depend on δ.
            let (error, error_change) = (sample.error[class], sample.error_change[class]);
            cross[class] += (error_change * logit + error * change) * scale * (1.0 - scale);
            cross[classes + class] += error_change;
            sample.error[class] *= scale;
            sample.error_change[class] *= scale;
        }
    });
    if let Some(out) = &mut out.cross_product {
        out.iter_mut().zip(cross).for_each(|(out, value)| *out = T::narrow(value));
    }
    loss
}

/// The cross-entropy of the raw logits, as a mean weighted by class.
pub(super) fn upper<T: Real>(at: At<T>, out: Upper<T>) -> f64 {
    let At { learning, y, rows, .. } = at;
    // A flipped label may name a class that has no rows.
    let weight = |class: usize| 1.0 / learning.class_counts[class].max(1) as f64;
    let total: f64 = rows.1.iter().map(|&row| weight(learning.class(rows.0.label(row)))).sum();
    let (block, mut loss) = (upper_block(y, out), 0.0);
    learning.network.pass([block], rows, &mut |sample| {
        sample.label = learning.class(sample.label);
        loss += cross_entropy(sample, weight(sample.label) / total);
    });
    loss
}
