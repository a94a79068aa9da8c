//! Hyper-representation: y is the last layer and x all before it. Both losses are cross-entropies.

use byzopt::Real;
use byzopt_fed::{Lower, Upper};

use super::learning::{At, Definition};
use crate::network::Block;

pub(super) const DEFINITION: Definition =
    Definition { name: "hyper-representation", lambda: 1e-3, is_linear: false, x_length: None };

pub(super) fn lower<T: Real>(at: At<T>, out: &mut Lower<T>) -> f64 {
    let At { learning, x, y, rows } = at;
    let body = Block { product: out.cross_product.as_deref_mut(), ..Block::new(x) };
    let direction =
        (body.product.is_some() || out.hessian_product.is_some()).then_some(out.direction);
    let head = Block {
        parameters: y,
        direction,
        gradient: out.gradient.as_deref_mut(),
        product: out.hessian_product.as_deref_mut(),
    };
    learning.mean_loss([body, head], rows)
}

pub(super) fn upper<T: Real>(at: At<T>, out: Upper<T>) -> f64 {
    let At { learning, x, y, rows } = at;
    let body = Block { gradient: out.gradient_x, ..Block::new(x) };
    learning.mean_loss([body, Block { gradient: out.gradient_y, ..Block::new(y) }], rows)
}
