//! One pass over a batch: forward, backward, and the change of both along a direction.
//!
//! For a layer with input a, weights W, direction V and error δ, and a dot for that change:
//!
//! ```text
//! output   W a             its change   V a + W ȧ
//! gradient δ aᵀ            its change   δ̇ aᵀ + δ ȧᵀ     (the Hessian's product)
//! below    Wᵀ δ            its change   Wᵀ δ̇ + Vᵀ δ
//! ```
//!
//! The activations are piecewise linear, so they add no term.

use byzopt::Real;

use super::affine::Affine;
use super::matrix::Write;
use super::{Layer, Network, by_sample, scratch};
use crate::data::Samples;
use crate::simd::GROUP;

/// From this many inputs on, a linear model reads its samples as rows.
const WIDE: usize = 128;

/// The parameters of some whole layers, and what is asked about them.
pub(crate) struct Block<'a, T> {
    pub(crate) parameters: &'a [T],
    /// Absent means zero.
    pub(crate) direction: Option<&'a [T]>,
    pub(crate) gradient: Option<&'a mut [T]>,
    /// The change of `gradient` along the directions of all blocks.
    pub(crate) product: Option<&'a mut [T]>,
}

impl<'a, T> Block<'a, T> {
    pub(crate) fn new(parameters: &'a [T]) -> Self {
        Self { parameters, direction: None, gradient: None, product: None }
    }

    fn split_off(&mut self, length: usize) -> Self {
        let front = |rest: &mut &'a [T]| rest.split_off(..length).expect("lengths are checked");
        Self {
            parameters: front(&mut self.parameters),
            direction: self.direction.as_mut().map(front),
            gradient: self.gradient.as_mut().and_then(|rest| rest.split_off_mut(..length)),
            product: self.product.as_mut().and_then(|rest| rest.split_off_mut(..length)),
        }
    }
}

/// What a loss sees of one sample. It sets the errors.
pub(crate) struct Sample {
    pub(crate) row: usize,
    pub(crate) label: usize,
    pub(crate) logits: Vec<f64>,
    /// Zero if there is no direction.
    pub(crate) logits_change: Vec<f64>,
    /// The loss's gradient in the logits.
    pub(crate) error: Vec<f64>,
    pub(crate) error_change: Vec<f64>,
}

/// One layer's values for one piece of the batch.
struct Tape<'a, T> {
    /// Before the activation: the output on the way up, and the error on the way down.
    inner: &'a mut [T],
    inner_change: &'a mut [T],
    choices: &'a mut [T],
    /// After the activation. The way down overwrites these too, once the layer above is done.
    outer: &'a mut [T],
    outer_change: &'a mut [T],
}

impl Network {
    /// Shows `loss` each of these rows and fills the outputs that `blocks` ask for. Together the
    /// blocks hold all parameters, in order. There must be at least one row.
    pub(crate) fn pass<'a, T: Real>(
        &self,
        blocks: impl IntoIterator<Item = Block<'a, T>>,
        (samples, rows): (&Samples, &[usize]),
        loss: &mut dyn FnMut(&mut Sample),
    ) {
        let mut parts = Vec::with_capacity(self.layers.len());
        for mut block in blocks {
            while !block.parameters.is_empty() {
                parts.push(block.split_off(self.layers[parts.len()].affine.parameters()));
            }
        }
        let mut pass = Pass::new(&self.layers, parts);
        let [logits, logits_change, error, error_change] =
            [(); 4].map(|()| vec![0.0; self.classes]);
        let mut sample = Sample { row: 0, label: 0, logits, logits_change, error, error_change };
        let taped = |layer: &Layer| 2 * layer.affine.outputs() + 3 * layer.outputs();
        let units = 2 * self.inputs + self.layers.iter().map(taped).sum::<usize>();
        let is_wide = self.layers.len() == 1 && self.inputs >= WIDE;
        let by_sample = is_wide
            || matches!(self.layers[0].affine, Affine::Dense { .. })
                && (pass.parts[0].gradient.is_some() || pass.parts[0].product.is_some());

        for (index, rows) in rows.chunks(self.piece).enumerate() {
            let width = rows.len().next_multiple_of(GROUP);
            scratch::with(units * width, |mut memory: &mut [T]| {
                let mut take =
                    |units| memory.split_off_mut(..units * width).expect("it was counted");
                let (input, transposed) = (take(self.inputs), take(self.inputs));
                let tape = |layer: &Layer| Tape {
                    inner: take(layer.affine.outputs()),
                    inner_change: take(layer.affine.outputs()),
                    choices: take(layer.outputs()),
                    outer: take(layer.outputs()),
                    outer_change: take(layer.outputs()),
                };
                let mut tapes: Vec<_> = self.layers.iter().map(tape).collect();
                if !is_wide {
                    samples.gather_columns(rows, input);
                }
                if by_sample {
                    samples.gather_rows(rows, transposed);
                }
                if is_wide {
                    pass.forward_wide(transposed, &mut tapes[0]);
                } else {
                    pass.forward(input, &mut tapes);
                }
                let top = tapes.last_mut().expect("a network has layers");
                for column in 0..width {
                    let label = rows.get(column).map(|&row| (row, samples.label(row)));
                    pass.apply_loss(top, (column, width), label, &mut sample, loss);
                }
                let write = if index == 0 { Write::Replace } else { Write::Add };
                pass.backward((input, by_sample.then_some(transposed)), &mut tapes, write);
            });
        }
    }
}

/// The layers with their parameters, and from which layer upwards each quantity is needed.
struct Pass<'a, 'b, T> {
    layers: &'a [Layer],
    parts: Vec<Block<'b, T>>,
    change_from: usize,
    error_from: usize,
    error_change_from: usize,
}

impl<'a, 'b, T: Real> Pass<'a, 'b, T> {
    fn new(layers: &'a [Layer], parts: Vec<Block<'b, T>>) -> Self {
        let first = |has: fn(&Block<T>) -> bool| parts.iter().position(has).unwrap_or(parts.len());
        let change_from = first(|part| part.direction.is_some());
        let error_change_from = first(|part| part.product.is_some());
        let mut error_from = first(|part| part.gradient.is_some());
        if error_change_from < parts.len() {
            error_from = error_from.min(change_from);
        }
        Self { layers, parts, change_from, error_from, error_change_from }
    }

    fn forward(&self, input: &[T], tapes: &mut [Tape<T>]) {
        for (index, (layer, part)) in self.layers.iter().zip(&self.parts).enumerate() {
            let (below, above) = tapes.split_at_mut(index);
            let (below, tape) = (below.last(), &mut above[0]);
            let input = below.map_or(input, |below| below.outer);
            layer.affine.apply(part.parameters, input, tape.inner);
            if let Some(activation) = layer.activation {
                activation.choose(tape.inner, tape.choices, tape.outer);
            }
            if index < self.change_from {
                continue;
            }
            match part.direction {
                Some(direction) => layer.affine.apply(direction, input, tape.inner_change),
                None => tape.inner_change.fill(T::zero()),
            }
            if let Some(below) = below.filter(|_| index > self.change_from) {
                layer.affine.add_linear(part.parameters, below.outer_change, tape.inner_change);
            }
            if let Some(activation) = layer.activation {
                activation.select(tape.inner_change, tape.choices, tape.outer_change);
            }
        }
    }

    /// For a single layer, from samples in rows.
    fn forward_wide(&self, samples: &[T], tape: &mut Tape<T>) {
        let (part, inputs) = (&self.parts[0], self.layers[0].affine.fan_in());
        by_sample::apply(part.parameters, samples, inputs, tape.inner);
        if let Some(direction) = part.direction {
            by_sample::apply(direction, samples, inputs, tape.inner_change);
        }
    }

    /// Replaces one column of logits by its errors. Padding has no row, no label and no error.
    fn apply_loss(
        &self,
        top: &mut Tape<T>,
        (column, width): (usize, usize),
        label: Option<(usize, usize)>,
        sample: &mut Sample,
        loss: &mut dyn FnMut(&mut Sample),
    ) {
        let places = (column..top.inner.len()).step_by(width).enumerate();
        if let Some((row, label)) = label {
            for (class, place) in places.clone() {
                sample.logits[class] = top.inner[place].widen();
                if self.change_from < self.parts.len() {
                    sample.logits_change[class] = top.inner_change[place].widen();
                }
            }
            (sample.row, sample.label) = (row, label);
            loss(sample);
        }
        // A confident network has errors whose products are subnormal, and those are very slow.
        let negligible = T::min_positive_value().sqrt().widen();
        let kept = |error: f64| label.is_some() && (error.abs() >= negligible || error.is_nan());
        let flushed = |error| if kept(error) { T::narrow(error) } else { T::zero() };
        for (class, place) in places {
            top.inner[place] = flushed(sample.error[class]);
            top.inner_change[place] = flushed(sample.error_change[class]);
        }
    }

    fn backward(&mut self, input: (&[T], Option<&[T]>), tapes: &mut [Tape<T>], write: Write) {
        for (index, (layer, part)) in self.layers.iter().zip(&mut self.parts).enumerate().rev() {
            let (below, above) = tapes.split_at_mut(index);
            let (affine, error, error_change) =
                (layer.affine, &*above[0].inner, &*above[0].inner_change);
            let input = below.last().map_or(input, |below| (below.outer, None));
            for (out, error) in [(&mut part.gradient, error), (&mut part.product, error_change)] {
                if let Some(out) = out {
                    affine.weight_gradient(error, input, out, write);
                    affine.bias_gradient(error, out, write);
                }
            }
            let Some(below) = below.last_mut() else { break };
            if let Some(out) = part.product.as_mut().filter(|_| index > self.change_from) {
                affine.weight_gradient(error, (below.outer_change, None), out, Write::Add);
            }
            let activation =
                self.layers[index - 1].activation.expect("only the last layer has no activation");
            if index > self.error_from {
                affine.apply_transposed(part.parameters, error, below.outer, Write::Replace);
                activation.spread(below.outer, below.choices, below.inner);
            }
            if index > self.error_change_from {
                affine.apply_transposed(
                    part.parameters,
                    error_change,
                    below.outer_change,
                    Write::Replace,
                );
                if let Some(direction) = part.direction {
                    affine.apply_transposed(direction, error, below.outer_change, Write::Add);
                }
                activation.spread(below.outer_change, below.choices, below.inner_change);
            }
        }
    }
}
