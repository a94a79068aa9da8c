//! A dense layer on samples that lie in rows.
//!
//! With many inputs and few outputs, turning the samples into columns costs more than the product.
//! Here vectors run along the inputs instead.

use bytemuck::cast_slice;
use byzopt::Real;
use pulp::{Simd, WithSimd};

/// A tile of sums, with what it reads, fits in 16 registers.
const SAMPLES: usize = 4;
const OUTPUTS: usize = 2;

/// `out = W · samplesᵀ + bias`, for a multiple of 4 samples of `inputs` values each.
pub(super) fn apply<T: Real>(parameters: &[T], samples: &[T], inputs: usize, out: &mut [T]) {
    pulp::Arch::new().dispatch(Job { parameters, samples, inputs, out });
}

struct Job<'a, T> {
    parameters: &'a [T],
    samples: &'a [T],
    inputs: usize,
    out: &'a mut [T],
}

impl<T: Real> WithSimd for Job<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { parameters, samples, inputs, out } = self;
        let (outputs, width) = (parameters.len() / (inputs + 1), samples.len() / inputs);
        let (weights, biases) = parameters.split_at(outputs * inputs);
        for first in (0..width).step_by(SAMPLES) {
            let rows = std::array::from_fn(|row| &samples[(first + row) * inputs..][..inputs]);
            for output in (0..outputs).step_by(OUTPUTS) {
                // An odd last output is computed twice.
                let units = [output, (output + 1).min(outputs - 1)];
                let sums = tile(simd, units.map(|unit| &weights[unit * inputs..][..inputs]), rows);
                for (unit, sums) in units.into_iter().zip(sums) {
                    let sums = sums.map(|sum| sum + biases[unit]);
                    out[unit * width + first..][..SAMPLES].copy_from_slice(&sums);
                }
            }
        }
    }
}

#[inline(always)]
// The indices select registers, and must unroll.
#[allow(clippy::needless_range_loop)]
fn tile<T: Real, S: Simd>(
    simd: S,
    weights: [&[T]; OUTPUTS],
    rows: [&[T]; SAMPLES],
) -> [[T; SAMPLES]; OUTPUTS] {
    let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
    let (vectors, inputs) = (rows[0].len() / lanes, rows[0].len());
    let whole = |values| {
        &cast_slice::<T, T::Vector<S>>(<[T]>::split_at(values, vectors * lanes).0)[..vectors]
    };
    let weight_vectors = [whole(weights[0]), whole(weights[1])];
    let row_vectors = [whole(rows[0]), whole(rows[1]), whole(rows[2]), whole(rows[3])];
    let mut sums = [[T::lanes_splat(simd, T::zero()); SAMPLES]; OUTPUTS];
    for at in 0..vectors {
        for unit in 0..OUTPUTS {
            for row in 0..SAMPLES {
                let (weight, value) = (weight_vectors[unit][at], row_vectors[row][at]);
                sums[unit][row] = T::lanes_mul_add(simd, weight, value, sums[unit][row]);
            }
        }
    }
    let mut totals = [[T::zero(); SAMPLES]; OUTPUTS];
    for unit in 0..OUTPUTS {
        for row in 0..SAMPLES {
            totals[unit][row] = T::lanes_total(simd, sums[unit][row]);
            for at in vectors * lanes..inputs {
                totals[unit][row] += weights[unit][at] * rows[row][at];
            }
        }
    }
    totals
}

#[test]
fn the_product_is_exact_on_small_integers_of_any_shape() {
    for (inputs, outputs) in [(1, 2), (7, 3), (16, 1), (131, 7)] {
        let numbers =
            |count, step| (0..count).map(move |at: usize| (at * at * step % 11) as f32 - 5.0);
        let parameters: Vec<f32> = numbers((inputs + 1) * outputs, 3).collect();
        let (samples, mut out) =
            (numbers(8 * inputs, 7).collect::<Vec<_>>(), vec![f32::NAN; 8 * outputs]);
        apply(&parameters, &samples, inputs, &mut out);
        for (at, found) in out.into_iter().enumerate() {
            let term =
                |input| parameters[at / 8 * inputs + input] * samples[at % 8 * inputs + input];
            assert_eq!(
                found,
                (0..inputs).map(term).sum::<f32>() + parameters[inputs * outputs + at / 8]
            );
        }
    }
}
