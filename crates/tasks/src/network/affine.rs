//! The part of a layer that has parameters: its weights, one output after another, then its biases.

use byzopt::Real;

use super::convolution::{Convolution, FILTER, Product};
use super::matrix::{Matrix, Write};
use crate::simd::{GROUP, vectorised};

#[derive(Clone, Copy, Debug)]
pub(super) enum Affine {
    Dense { inputs: usize, outputs: usize },
    Convolution(Convolution),
}

impl Affine {
    /// The number of weights behind one output.
    pub(super) fn fan_in(self) -> usize {
        match self {
            Self::Dense { inputs, .. } => inputs,
            Self::Convolution(layer) => FILTER * FILTER * layer.shape().1,
        }
    }

    fn biases(self) -> usize {
        match self {
            Self::Dense { outputs, .. } => outputs,
            Self::Convolution(layer) => layer.shape().2,
        }
    }

    fn weights(self) -> usize {
        self.fan_in() * self.biases()
    }

    pub(super) fn parameters(self) -> usize {
        self.weights() + self.biases()
    }

    pub(super) fn outputs(self) -> usize {
        match self {
            Self::Dense { outputs, .. } => outputs,
            Self::Convolution(layer) => (layer.shape().0 - FILTER + 1).pow(2) * self.biases(),
        }
    }

    /// How many samples `values` holds the outputs of.
    fn width<T>(self, values: &[T]) -> usize {
        values.len() / self.outputs()
    }

    /// `out = W · input + bias`.
    pub(super) fn apply<T: Real>(self, parameters: &[T], input: &[T], out: &mut [T]) {
        let (groups, biases) = (self.width(out) / GROUP, &parameters[self.weights()..]);
        vectorised(
            #[inline(always)]
            || {
                let rows = out.as_chunks_mut().0.chunks_exact_mut(groups);
                rows.zip(biases.iter().cycle()).for_each(|(row, &bias)| row.fill([bias; GROUP]));
            },
        );
        self.add_linear(parameters, input, out);
    }

    /// `out += W · input`.
    pub(super) fn add_linear<T: Real>(self, parameters: &[T], input: &[T], out: &mut [T]) {
        let weights = &parameters[..self.weights()];
        match self {
            Self::Dense { inputs, outputs } => {
                Matrix::new(weights, outputs).multiply(Matrix::new(input, inputs), out, Write::Add);
            }
            Self::Convolution(layer) => {
                layer.add(Product::Forward { filters: weights, input, out });
            }
        }
    }

    /// Writes `Wᵀ · error`.
    pub(super) fn apply_transposed<T: Real>(
        self,
        parameters: &[T],
        error: &[T],
        out: &mut [T],
        write: Write,
    ) {
        let weights = &parameters[..self.weights()];
        match self {
            Self::Dense { outputs, .. } => {
                let weights = Matrix::new(weights, outputs).transposed();
                weights.multiply(Matrix::new(error, outputs), out, write);
            }
            Self::Convolution(layer) => {
                layer.add(Product::ToInput { filters: weights, error, out: cleared(out, write) });
            }
        }
    }

    /// Writes `error · inputᵀ` to the weights' part of `out`. `samples` is `inputᵀ`, if the caller
    /// has it: it spares a dense layer the transposition.
    pub(super) fn weight_gradient<T: Real>(
        self,
        error: &[T],
        (input, samples): (&[T], Option<&[T]>),
        out: &mut [T],
        write: Write,
    ) {
        let out = &mut out[..self.weights()];
        match self {
            Self::Dense { inputs, outputs } => {
                let samples = match samples {
                    Some(samples) => Matrix::new(samples, self.width(error)),
                    None => Matrix::new(input, inputs).transposed(),
                };
                Matrix::new(error, outputs).multiply(samples, out, write);
            }
            Self::Convolution(layer) => {
                layer.add(Product::ToFilters { input, error, out: cleared(out, write) });
            }
        }
    }

    /// Writes the sums of `error` to the biases' part of `out`.
    pub(super) fn bias_gradient<T: Real>(self, error: &[T], out: &mut [T], write: Write) {
        let (groups, biases) = (self.width(error) / GROUP, self.biases());
        let out = cleared(&mut out[self.weights()..], write);
        vectorised(
            #[inline(always)]
            || {
                for (bias, out) in out.iter_mut().enumerate() {
                    let mut sums = [T::zero(); GROUP];
                    for pixel in error.as_chunks::<GROUP>().0.chunks_exact(biases * groups) {
                        for group in &pixel[bias * groups..][..groups] {
                            sums = std::array::from_fn(|lane| sums[lane] + group[lane]);
                        }
                    }
                    *out += sums.into_iter().fold(T::zero(), |total, sum| total + sum);
                }
            },
        );
    }
}

fn cleared<T: Real>(out: &mut [T], write: Write) -> &mut [T] {
    if write == Write::Replace {
        out.fill(T::zero());
    }
    out
}
