//! 5 × 5 convolutions of one group of images.
//!
//! With 6 or 16 channels a matrix product spends more time on copying patches than on arithmetic.
//! These loops put one image in each vector lane instead, and read the patches where they lie.
//! Images are indexed by row, column, channel and lane; filters by output, row, column and channel.

// The indices select registers of a tile, which must unroll.
#![allow(clippy::needless_range_loop)]

use bytemuck::{cast_slice, cast_slice_mut};
use byzopt::Real;
use pulp::{Simd, WithSimd};

use crate::simd::GROUP;

pub(super) const FILTER: usize = 5;

/// One of the three products of a convolution. Each adds to `out`.
pub(super) enum Product<'a, T> {
    Forward { filters: &'a [T], input: &'a [T], out: &'a mut [T] },
    ToInput { filters: &'a [T], error: &'a [T], out: &'a mut [T] },
    ToFilters { input: &'a [T], error: &'a [T], out: &'a mut [T] },
}

/// The two convolutions of the CNN. Their sizes are constants so that the loops unroll.
#[derive(Clone, Copy, Debug)]
pub(super) enum Convolution {
    First,
    Second,
}

impl Convolution {
    /// The input's side and channels, and the output's channels.
    pub(super) const fn shape(self) -> (usize, usize, usize) {
        match self {
            Self::First => (32, 3, 6),
            Self::Second => (14, 6, 16),
        }
    }

    pub(super) fn add<T: Real>(self, product: Product<T>) {
        pulp::Arch::new().dispatch(Job(self, product));
    }
}

struct Job<'a, T>(Convolution, Product<'a, T>);

impl<T: Real> WithSimd for Job<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Each tile is the largest that divides the layer and stays in the registers.
        match (self.0, const { S::REGISTER_COUNT >= 32 }) {
            (Convolution::First, true) => Loops::<S, 32, 3, 6>(simd).run::<T, 4, 6, 3>(self.1),
            (Convolution::First, false) => Loops::<S, 32, 3, 6>(simd).run::<T, 4, 2, 2>(self.1),
            (Convolution::Second, true) => Loops::<S, 14, 6, 16>(simd).run::<T, 5, 4, 4>(self.1),
            (Convolution::Second, false) => Loops::<S, 14, 6, 16>(simd).run::<T, 5, 2, 2>(self.1),
        }
    }
}

#[derive(Clone, Copy)]
struct Loops<S, const SIDE: usize, const IN: usize, const OUT: usize>(S);

impl<S: Simd, const SIDE: usize, const IN: usize, const OUT: usize> Loops<S, SIDE, IN, OUT> {
    const OUT_SIDE: usize = SIDE - FILTER + 1;
    /// One row of a filter meets this many adjacent values.
    const RUN: usize = FILTER * IN;

    /// How many vectors a group fills.
    #[inline(always)]
    const fn parts<T: Real>() -> usize {
        GROUP * size_of::<T>() / size_of::<T::Vector<S>>()
    }

    /// `count` groups from group `start` on. A constant count lifts the bounds checks from loops.
    #[inline(always)]
    fn groups<T: Real>(values: &[T], start: usize, count: usize) -> &[T::Vector<S>] {
        &cast_slice(values)[start * Self::parts::<T>()..][..count * Self::parts::<T>()]
    }

    #[inline(always)]
    fn run<T: Real, const PIXELS: usize, const CHANNELS: usize, const FILTERS: usize>(
        self,
        product: Product<T>,
    ) {
        match product {
            Product::Forward { filters, input, out } => {
                self.forward::<T, PIXELS, CHANNELS>(filters, input, cast_slice_mut(out));
            }
            Product::ToInput { filters, error, out } => {
                self.to_input(filters, error, cast_slice_mut(out));
            }
            Product::ToFilters { input, error, out } => {
                for first in (0..OUT).step_by(FILTERS) {
                    for row in 0..FILTER {
                        self.to_filter_row::<T, FILTERS>(input, error, (first, row), out);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn forward<T: Real, const PIXELS: usize, const CHANNELS: usize>(
        self,
        filters: &[T],
        input: &[T],
        out: &mut [T::Vector<S>],
    ) {
        let (simd, parts, size) = (self.0, Self::parts::<T>(), FILTER * Self::RUN);
        for (tile, out) in out.chunks_exact_mut(PIXELS * OUT * parts).enumerate() {
            let (y, x) = (tile * PIXELS / Self::OUT_SIDE, tile * PIXELS % Self::OUT_SIDE);
            for block in 0..OUT / CHANNELS * parts {
                let (first, part) = (block / parts * CHANNELS, block % parts);
                let filters = &filters[first * size..][..CHANNELS * size];
                let mut sums = [[T::lanes_splat(simd, T::zero()); CHANNELS]; PIXELS];
                for row in 0..FILTER {
                    let start = ((y + row) * SIDE + x) * IN;
                    let line = Self::groups(input, start, (PIXELS - 1) * IN + Self::RUN);
                    for step in 0..Self::RUN {
                        for channel in 0..CHANNELS {
                            let weight = filters[channel * size + row * Self::RUN + step];
                            let weight = T::lanes_splat(simd, weight);
                            for pixel in 0..PIXELS {
                                let value = line[(pixel * IN + step) * parts + part];
                                let sum = &mut sums[pixel][channel];
                                *sum = T::lanes_mul_add(simd, value, weight, *sum);
                            }
                        }
                    }
                }
                for pixel in 0..PIXELS {
                    for channel in 0..CHANNELS {
                        let out = &mut out[(pixel * OUT + first + channel) * parts + part];
                        *out = T::lanes_add(simd, *out, sums[pixel][channel]);
                    }
                }
            }
        }
    }

    /// Scatters the errors of two adjacent pixels at a time, which needs no padding.
    #[inline(always)]
    fn to_input<T: Real>(self, filters: &[T], error: &[T], out: &mut [T::Vector<S>]) {
        let (simd, parts, size) = (self.0, Self::parts::<T>(), FILTER * Self::RUN);
        let filters = &filters[..OUT * size];
        for pair in (0..Self::OUT_SIDE * Self::OUT_SIDE).step_by(2) {
            let errors = Self::groups(error, pair * OUT, 2 * OUT);
            for tap in 0..FILTER * FILTER {
                let y = pair / Self::OUT_SIDE + tap / FILTER;
                let x = pair % Self::OUT_SIDE + tap % FILTER;
                let out = &mut out[(y * SIDE + x) * IN * parts..][..2 * IN * parts];
                for part in 0..parts {
                    let mut sums = [[T::lanes_splat(simd, T::zero()); IN]; 2];
                    for output in 0..OUT {
                        for channel in 0..IN {
                            let weight = filters[output * size + tap * IN + channel];
                            let weight = T::lanes_splat(simd, weight);
                            for pixel in 0..2 {
                                let value = errors[(pixel * OUT + output) * parts + part];
                                let sum = &mut sums[pixel][channel];
                                *sum = T::lanes_mul_add(simd, value, weight, *sum);
                            }
                        }
                    }
                    for pixel in 0..2 {
                        for channel in 0..IN {
                            let out = &mut out[(pixel * IN + channel) * parts + part];
                            *out = T::lanes_add(simd, *out, sums[pixel][channel]);
                        }
                    }
                }
            }
        }
    }

    /// One row of the gradients of the filters from `first` on. The images pass line by line, so
    /// that each line stays in the nearest cache while all its weights use it.
    #[inline(always)]
    fn to_filter_row<T: Real, const FILTERS: usize>(
        self,
        input: &[T],
        error: &[T],
        (first, row): (usize, usize),
        out: &mut [T],
    ) {
        assert!(first <= OUT - FILTERS);
        let (simd, parts) = (self.0, Self::parts::<T>());
        let mut totals = [[[T::lanes_splat(simd, T::zero()); FILTER]; FILTERS]; IN];
        for y in 0..Self::OUT_SIDE {
            let line = Self::groups(input, (y + row) * SIDE * IN, SIDE * IN);
            let errors = Self::groups(error, y * Self::OUT_SIDE * OUT, Self::OUT_SIDE * OUT);
            for channel in 0..IN {
                let mut sums = totals[channel];
                for part in 0..parts {
                    for x in 0..Self::OUT_SIDE {
                        for column in 0..FILTER {
                            let value = line[((x + column) * IN + channel) * parts + part];
                            for filter in 0..FILTERS {
                                let error = errors[(x * OUT + first + filter) * parts + part];
                                let sum = &mut sums[filter][column];
                                *sum = T::lanes_mul_add(simd, value, error, *sum);
                            }
                        }
                    }
                }
                totals[channel] = sums;
            }
        }
        for filter in 0..FILTERS {
            let out = &mut out[((first + filter) * FILTER + row) * Self::RUN..][..Self::RUN];
            for (step, out) in out.iter_mut().enumerate() {
                *out += T::lanes_total(simd, totals[step % IN][filter][step / IN]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::scratch;

    /// The three products, one after another, of inputs that are small integers and so sum exactly.
    fn products(layer: Convolution, run: impl Fn(Job<f32>)) -> Vec<f32> {
        let (side, inputs, outputs) = layer.shape();
        let images = side * side * inputs * GROUP;
        let errors = (side - FILTER + 1).pow(2) * outputs * GROUP;
        let weights = outputs * FILTER * FILTER * inputs;
        scratch::with(2 * (images + errors + weights), |memory: &mut [f32]| {
            for (index, value) in memory.iter_mut().enumerate() {
                *value = (index * index % 1009 % 7) as f32 - 3.0;
            }
            let (input, memory) = memory.split_at_mut(images);
            let (error, memory) = memory.split_at_mut(errors);
            let (results, filters) = memory.split_at_mut(images + errors + weights);
            let (out, rest) = results.split_at_mut(errors);
            run(Job(layer, Product::Forward { filters, input, out }));
            let (out, rest) = rest.split_at_mut(images);
            run(Job(layer, Product::ToInput { filters, error, out }));
            run(Job(layer, Product::ToFilters { input, error, out: rest }));
            results.to_vec()
        })
    }

    #[test]
    fn every_instruction_set_gives_the_same_products() {
        for layer in [Convolution::First, Convolution::Second] {
            let scalar = products(layer, |job| pulp::Scalar::new().vectorize(job));
            assert!(scalar == products(layer, |job| job.0.add(job.1)));
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = pulp::x86::V3::try_new() {
                assert!(scalar == products(layer, |job| Simd::vectorize(avx2, job)));
            }
        }
    }
}
