//! Columns of more than one block: every pair of sorted runs of zeros and ones.

use std::ops::Range;

use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::ones_among;
use crate::engine::back_ends::back_ends;
use crate::engine::merge::merge_blocks;
use crate::engine::trim::average_halves;
use crate::floats::vector_bytes;

/// A column of vectors whose halves are sorted. The lanes differ only in how their `zeros` are
/// shared between the halves.
struct Halves<'a> {
    arch: Arch,
    block: usize,
    length: usize,
    zeros: usize,
    values: &'a [f32],
}

impl Halves<'_> {
    fn lanes(&self) -> usize {
        self.values.len() / self.length
    }

    fn check_average(&self, kept: Range<usize>) {
        let Self { arch, length, zeros, .. } = *self;
        let expected = ones_among(&kept, zeros) as f32 / kept.len() as f32;
        let mut means = vec![f32::NAN; self.lanes()];
        average_halves(arch, &mut self.values.to_vec(), length, kept.clone(), &mut means);
        let are_right = means.iter().all(|&mean| mean == expected);
        assert!(are_right, "{means:?} for {kept:?} of {length} with {zeros} zeros, {arch:?}");
    }
}

/// Checks every pair of runs that are together up to `longest` long. The instruction sets share
/// their code, so all but the widest stop at 128.
fn for_all_pairs(longest: usize, mut check: impl FnMut(&Halves)) {
    for arch in back_ends() {
        let lanes = vector_bytes(arch) / size_of::<f32>();
        let is_widest = vector_bytes(arch) == vector_bytes(Arch::new());
        let longest = if is_widest { longest } else { longest.min(128) };
        let shapes = [20, 26, 32].map(|block| (1..=5).map(move |level| (block, block << level)));
        for (block, length) in shapes.into_iter().flatten().filter(|shape| shape.1 <= longest) {
            let (half, mut values) = (length / 2, vec![0.0; length * lanes]);
            for zeros in 0..=length {
                let (fewest, most) = (zeros.saturating_sub(half), zeros.min(half));
                for first in (fewest..=most).step_by(lanes) {
                    values.fill(1.0);
                    for lane in 0..lanes {
                        let left = most.min(first + lane);
                        (0..left).for_each(|place| values[place * lanes + lane] = 0.0);
                        let right = half..half + zeros - left;
                        right.for_each(|place| values[place * lanes + lane] = 0.0);
                    }
                    check(&Halves { arch, block, length, zeros, values: &values });
                }
            }
        }
    }
}

#[test]
fn every_pair_of_runs_is_merged() {
    for_all_pairs(1024, |halves| {
        let Halves { arch, block, length, zeros, .. } = *halves;
        let mut values = halves.values.to_vec();
        merge_blocks(arch, block, length, &mut values);
        let (low, high) = values.split_at(zeros * halves.lanes());
        // Unlike `all`, this compiles to vector instructions.
        let are_all = |run: &[f32], level| run.iter().fold(true, |all, &it| all & (it == level));
        assert!(are_all(low, 0.0) && are_all(high, 1.0), "{zeros} zeros of {length}, {arch:?}");
    });
}

#[test]
fn every_range_of_ranks_of_two_blocks_is_averaged() {
    for_all_pairs(64, |halves| {
        for end in 1..=halves.length {
            (0..end).for_each(|start| halves.check_average(start..end));
        }
    });
}

/// Minima and maxima never fall when an input rises. So a rank is right on all inputs if it is
/// right on those in which it holds the last zero or the first one.
#[test]
fn every_rank_of_long_runs_is_found_and_ranges_around_it_are_averaged() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for_all_pairs(1024, |halves| {
        let Halves { length, zeros, .. } = *halves;
        let (last_zero, first_one) = (zeros.max(1) - 1, zeros.min(length - 1));
        halves.check_average(last_zero..last_zero + 1);
        halves.check_average(first_one..first_one + 1);
        halves.check_average(last_zero..first_one + 1);
        halves.check_average(last_zero.saturating_sub(1)..first_one + 1);
        let (start, last) = (rng.random_range(0..=last_zero), rng.random_range(first_one..length));
        halves.check_average(start..last + 1);
    });
}
