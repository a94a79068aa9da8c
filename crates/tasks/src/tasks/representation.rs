//! Hyper-representation: y is the last layer and x all before it. Both losses are cross-entropies.

use byzopt::Real;
use byzopt_fed::{Lower, Upper};

use super::entropy::cross_entropy;
use super::{Learning, Rows};
use crate::network::Block;

pub(super) fn lower<T: Real>(
    learning: &Learning,
    (x, y): (&[T], &[T]),
    rows: Rows,
    out: &mut Lower<T>,
) -> f64 {
    let body = Block { product: out.cross_product.as_deref_mut(), ..Block::new(x) };
    let direction =
        (body.product.is_some() || out.hessian_product.is_some()).then_some(out.direction);
    let head = Block {
        parameters: y,
        direction,
        gradient: out.gradient.as_deref_mut(),
        product: out.hessian_product.as_deref_mut(),
    };
    mean_loss(learning, [body, head], rows)
}

pub(super) fn upper<T: Real>(
    learning: &Learning,
    (x, y): (&[T], &[T]),
    rows: Rows,
    out: Upper<T>,
) -> f64 {
    let body = Block { gradient: out.gradient_x, ..Block::new(x) };
    mean_loss(learning, [body, Block { gradient: out.gradient_y, ..Block::new(y) }], rows)
}

pub(super) fn mean_loss<T: Real, const N: usize>(
    learning: &Learning,
    blocks: [Block<T>; N],
    rows: Rows,
) -> f64 {
    let (weight, mut loss) = (1.0 / rows.1.len() as f64, 0.0);
    learning.network.pass(blocks, rows, &mut |sample| {
        sample.label = learning.class(sample.label);
        loss += cross_entropy(sample, weight);
    });
    loss
}
