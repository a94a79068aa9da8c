//! ReLU networks with their first and second derivatives.
//!
//! The values of a layer form a matrix with one row a unit and one column a sample. Vectors then
//! run along the batch, and the weights are read where they lie, without packing.

mod activation;
mod affine;
mod by_sample;
mod convolution;
mod matrix;
mod pass;
mod scratch;

use byzopt::Real;
use rand::{Rng, RngExt};

use crate::simd::GROUP;
use activation::Activation;
use affine::Affine;
use convolution::{Convolution, FILTER};
pub(crate) use pass::{Block, Sample};

#[derive(Clone, Copy, Debug)]
struct Layer {
    affine: Affine,
    /// Absent in the last layer.
    activation: Option<Activation>,
}

#[derive(Debug)]
pub(crate) struct Network {
    layers: Vec<Layer>,
    inputs: usize,
    classes: usize,
    /// The most samples that pass at once. Larger batches pass in pieces, so memory is bounded.
    piece: usize,
}

impl Network {
    pub(crate) fn mlp(inputs: usize, hidden: usize, classes: usize) -> Self {
        Self { layers: dense(&[inputs, hidden, classes]), inputs, classes, piece: 4 * GROUP }
    }

    pub(crate) fn linear(inputs: usize, classes: usize) -> Self {
        Self { layers: dense(&[inputs, classes]), inputs, classes, piece: 4 * GROUP }
    }

    pub(crate) fn cnn(classes: usize) -> Self {
        let pooled = |layer: Convolution| {
            let (side, _, channels) = layer.shape();
            let activation = Activation::Pool { side: side - FILTER + 1, channels };
            Layer { affine: Affine::Convolution(layer), activation: Some(activation) }
        };
        let mut layers = vec![pooled(Convolution::First), pooled(Convolution::Second)];
        layers.extend(dense(&[layers[1].outputs(), 120, 84, classes]));
        let (side, channels, _) = Convolution::First.shape();
        Self { layers, inputs: side * side * channels, classes, piece: GROUP }
    }

    pub(crate) fn classes(&self) -> usize {
        self.classes
    }

    pub(crate) fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| layer.affine.parameters()).sum()
    }

    pub(crate) fn last_layer_parameters(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.affine.parameters())
    }

    /// Weights and biases uniform on ±1/√fan-in. Both float types get the same draws.
    pub(crate) fn initial<T: Real>(&self, stream: &mut impl Rng) -> Vec<T> {
        let mut parameters = Vec::with_capacity(self.parameters());
        for Layer { affine, .. } in &self.layers {
            let bound = (affine.fan_in() as f64).sqrt().recip();
            let draw = |_| T::narrow(stream.random_range(-bound..bound));
            parameters.extend((0..affine.parameters()).map(draw));
        }
        parameters
    }
}

impl Layer {
    fn outputs(&self) -> usize {
        let inner = self.affine.outputs();
        self.activation.map_or(inner, |activation| activation.outputs(inner))
    }
}

fn dense(sizes: &[usize]) -> Vec<Layer> {
    let layer = |index: usize| Layer {
        affine: Affine::Dense { inputs: sizes[index - 1], outputs: sizes[index] },
        activation: (index + 1 < sizes.len()).then_some(Activation::Relu),
    };
    (1..sizes.len()).map(layer).collect()
}
