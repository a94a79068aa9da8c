//! Regularisation tuning: y is a linear classifier, and exp(x_j) the penalty on feature j.

use byzopt::Real;
use byzopt_fed::{Lower, Upper};

use super::representation::mean_loss;
use super::{Learning, Rows};
use crate::network::Block;

/// The mean cross-entropy plus ½·Σ_j exp(x_j)·Σ_c y_cj². The biases are left out of the sum.
pub(super) fn lower<T: Real>(
    learning: &Learning,
    (x, y): (&[T], &[T]),
    rows: Rows,
    out: &mut Lower<T>,
) -> f64 {
    let block = Block {
        parameters: y,
        direction: out.hessian_product.is_some().then_some(out.direction),
        gradient: out.gradient.as_deref_mut(),
        product: out.hessian_product.as_deref_mut(),
    };
    let loss = mean_loss(learning, [block], rows);

    let penalties: Vec<T> = x.iter().map(|x| x.exp()).collect();
    let weights = &y[..x.len() * learning.network.classes()];
    for (out, values) in [(&mut out.gradient, y), (&mut out.hessian_product, out.direction)] {
        let Some(out) = out else { continue };
        for (out, values) in out[..weights.len()].chunks_mut(x.len()).zip(values.chunks(x.len())) {
            for ((out, &value), &penalty) in out.iter_mut().zip(values).zip(&penalties) {
                *out += penalty * value;
            }
        }
    }
    // For each feature, exp(x_j)·Σ_c y_cj·v_cj.
    let penalised = |other: &[T]| {
        let mut sums = vec![T::zero(); x.len()];
        for (weights, other) in weights.chunks(x.len()).zip(other.chunks(x.len())) {
            for ((sum, &weight), &other) in sums.iter_mut().zip(weights).zip(other) {
                *sum += weight * other;
            }
        }
        sums.into_iter().zip(&penalties).map(|(sum, &penalty)| penalty * sum)
    };
    if let Some(cross) = &mut out.cross_product {
        cross.iter_mut().zip(penalised(out.direction)).for_each(|(out, value)| *out = value);
    }
    loss + penalised(y).map(T::widen).sum::<f64>() / 2.0
}

/// The mean cross-entropy.
pub(super) fn upper<T: Real>(learning: &Learning, y: &[T], rows: Rows, out: Upper<T>) -> f64 {
    if let Some(gradient) = out.gradient_x {
        gradient.fill(T::zero());
    }
    mean_loss(learning, [Block { gradient: out.gradient_y, ..Block::new(y) }], rows)
}
