//! Entries that a rule has moved to where no model works.
//!
//! A κ bounds the error of the whole model in the Euclidean norm. That leaves room to push a running
//! variance of 0.004 below zero, and every prediction is then NaN. Such an entry is aggregated
//! again with `cwtm`, whose result lies within the honest clients' range in each coordinate.

use byzopt_formats::Kind;

use crate::table::any;
use crate::values::{Entry, Working};

/// What PyTorch, Keras, Flax and Optax call running variances and second moments. A part of a path
/// matches if it is one of these, or ends in one after an underscore.
const VARIANCES: [&str; 18] = [
    "acc_delta",
    "accumulated_grad",
    "accumulator",
    "e_g",
    "e_x",
    "exp_avg_sq",
    "exp_inf",
    "nu",
    "nu_max",
    "rms",
    "square_avg",
    "sum_of_squares",
    "v_col",
    "v_row",
    "var",
    "variance",
    "velocity",
    "velocity_hat",
];

/// Names that are too common to count by themselves, each with one that its optimiser also has.
const VARIANCES_BESIDE: [(&str, &str); 2] = [("sum", "step"), ("v", "v_row")];

/// Decides which results need repair.
pub(crate) struct RepairCheck {
    has_several: bool,
    /// Those of [`VARIANCES_BESIDE`] that count in this model.
    more_variances: Vec<&'static str>,
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '/', ':'])
}

impl RepairCheck {
    pub(crate) fn new(names: &[&str], has_several: bool) -> Self {
        let is_present = |word| names.iter().any(|name| parts(name).any(|part| part == word));
        let present = VARIANCES_BESIDE.iter().filter(|(_, companion)| is_present(*companion));
        Self { has_several, more_variances: present.map(|(name, _)| *name).collect() }
    }

    /// `cells` are the values of the clients that were kept, of which `f` may be hostile.
    pub(crate) fn needs_repair<T: Working>(
        &self,
        entry: &Entry,
        result: &[T],
        cells: &[&[T]],
        f: usize,
    ) -> bool {
        let has_negative = |values: &[T]| any(values, |value| value < T::zero());
        let is_variance = self.is_variance(&entry.name);
        let is_suspect = is_variance || (self.has_several && has_negative(result));
        // Negative values in more than f clients are honest, whatever the entry is called.
        let is_signed = || cells.iter().filter(|cell| has_negative(cell)).nth(f).is_some();
        if entry.dtype.kind() == Kind::Complex || !is_suspect || is_signed() {
            return false;
        }
        !is_variance || is_far_too_small(result, cells, f)
    }

    fn is_variance(&self, name: &str) -> bool {
        let ends_in = |part: &str, word| {
            part.strip_suffix(word).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'))
        };
        parts(name).any(|part| {
            self.more_variances.contains(&part) || VARIANCES.iter().any(|word| ends_in(part, word))
        })
    }
}

/// Whether a coordinate is under half of its column's (f + 1)-th smallest value. That is so if at
/// most f values of the column are within twice the coordinate.
fn is_far_too_small<T: Working>(result: &[T], cells: &[&[T]], f: usize) -> bool {
    const BLOCK: usize = 1024;
    result.chunks(BLOCK).enumerate().any(|(index, block)| {
        let mut within = [0_u32; BLOCK];
        for cell in cells {
            let pairs = cell[index * BLOCK..].iter().zip(block);
            for (count, (&x, &own)) in within.iter_mut().zip(pairs) {
                *count += u32::from(x <= own + own);
            }
        }
        within[..block.len()].iter().any(|&count| count as usize <= f)
    })
}
