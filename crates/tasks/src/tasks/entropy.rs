//! The losses of one sample.

use crate::network::Sample;

/// Returns `weight` times the cross-entropy, and sets the sample's errors to its derivatives:
/// with p the softmax and u̇ the logits' change, `weight`·(p − label) and `weight`·p∘(u̇ − ⟨p, u̇⟩).
pub(crate) fn cross_entropy(sample: &mut Sample, weight: f64) -> f64 {
    let Sample { label, logits, logits_change, error, error_change, .. } = sample;
    let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (mut total, mut drift) = (0.0, 0.0);
    for ((odds, logit), change) in error.iter_mut().zip(&*logits).zip(&*logits_change) {
        *odds = (logit - largest).exp();
        total += *odds;
        drift += *odds * change;
    }
    let (scale, drift) = (weight / total, drift / total);
    for ((error, error_change), change) in error.iter_mut().zip(error_change).zip(&*logits_change) {
        *error *= scale;
        *error_change = *error * (change - drift);
    }
    error[*label] -= weight;
    weight * (total.ln() + (largest - logits[*label]))
}

/// Returns `weight`·(1 − p_label), and sets the sample's error to its derivative, which is p_label
/// times that of the cross-entropy. It serves upper losses only, which need no change of the error.
pub(super) fn miss_probability(sample: &mut Sample, weight: f64) -> f64 {
    let hit = (-cross_entropy(sample, 1.0)).exp();
    sample.error.iter_mut().for_each(|error| *error *= weight * hit);
    weight * (1.0 - hit)
}

pub(crate) fn sigmoid(value: f64) -> f64 {
    1.0 / (1.0 + (-value).exp())
}
