//! The part of a layer without parameters: ReLU, and max-pooling after a convolution.
//!
//! Each output is one of its inputs or zero. The forward pass records that choice, and every
//! derivative follows it.

use byzopt::Real;

use crate::simd::{GROUP, vectorised};

#[derive(Clone, Copy, Debug)]
pub(super) enum Activation {
    Relu,
    /// ReLU, then the largest of each 2 × 2 window of a square image. Ties go to the first.
    Pool {
        side: usize,
        channels: usize,
    },
}

impl Activation {
    pub(super) fn outputs(self, inputs: usize) -> usize {
        if matches!(self, Self::Pool { .. }) { inputs / 4 } else { inputs }
    }

    /// Sets `out` and the `choices`: 0 where the output is zero, else the input's place from 1.
    /// They are floats so that they fill a vector as the values do. A NaN is let through.
    pub(super) fn choose<T: Real>(self, input: &[T], choices: &mut [T], out: &mut [T]) {
        out.fill(T::zero());
        choices.fill(T::zero());
        self.for_each_link(
            out.len(),
            #[inline(always)]
            |from, to, place: T| {
                let (best, choice) = (&mut out[to..][..GROUP], &mut choices[to..][..GROUP]);
                let values = group(input, from);
                let (mut new_best, mut new_choice) = (group(best, 0), group(choice, 0));
                for lane in 0..GROUP {
                    let wins = (values[lane] > new_best[lane]) | values[lane].is_nan();
                    new_best[lane] = if wins { values[lane] } else { new_best[lane] };
                    new_choice[lane] = if wins { place } else { new_choice[lane] };
                }
                best.copy_from_slice(&new_best);
                choice.copy_from_slice(&new_choice);
            },
        );
    }

    /// Passes a change of the inputs on to the outputs.
    pub(super) fn select<T: Real>(self, input: &[T], choices: &[T], out: &mut [T]) {
        out.fill(T::zero());
        self.for_each_link(
            out.len(),
            #[inline(always)]
            |from, to, place| {
                let (new, old) = (group(input, from), group(out, to));
                out[to..][..GROUP].copy_from_slice(&blend(group(choices, to), place, new, old));
            },
        );
    }

    /// Passes the errors of the outputs back to the inputs.
    pub(super) fn spread<T: Real>(self, error: &[T], choices: &[T], out: &mut [T]) {
        self.for_each_link(
            error.len(),
            #[inline(always)]
            |from, to, place| {
                let passed = blend(group(choices, to), place, group(error, to), [T::zero(); GROUP]);
                out[from..][..GROUP].copy_from_slice(&passed);
            },
        );
    }

    /// Visits each group of inputs with the group of outputs that it feeds and its place there.
    #[inline(always)]
    fn for_each_link<T: Real>(self, outputs: usize, mut visit: impl FnMut(usize, usize, T)) {
        vectorised(
            #[inline(always)]
            || {
                let Self::Pool { side, channels } = self else {
                    for start in (0..outputs).step_by(GROUP) {
                        visit(start, start, T::one());
                    }
                    return;
                };
                let pixel = channels * GROUP;
                for y in 0..side {
                    for x in 0..side {
                        let place = T::narrow((1 + y % 2 * 2 + x % 2) as f64);
                        let (from, to) = (y * side + x, y / 2 * (side / 2) + x / 2);
                        for offset in (0..pixel).step_by(GROUP) {
                            visit(from * pixel + offset, to * pixel + offset, place);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn group<T: Real>(values: &[T], start: usize) -> [T; GROUP] {
    values[start..][..GROUP].try_into().expect("the slice has this length")
}

#[inline(always)]
fn blend<T: Real>(
    choices: [T; GROUP],
    place: T,
    chosen: [T; GROUP],
    mut others: [T; GROUP],
) -> [T; GROUP] {
    for lane in 0..GROUP {
        others[lane] = if choices[lane] == place { chosen[lane] } else { others[lane] };
    }
    others
}
