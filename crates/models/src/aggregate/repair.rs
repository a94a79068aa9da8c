//! Entries that a rule has moved to where no model works.
//!
//! A κ bounds the error of the whole model in the Euclidean norm. That leaves room to push a running
//! variance of 0.004 below zero, and every prediction is then NaN. Such an entry is aggregated
//! again with `cwtm`, whose result lies within the honest clients' range in each coordinate.

use byzopt_formats::Kind;

use crate::error::Result;
use crate::table::{Floats, Table};
use crate::view::{BLOCK, Working, any};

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

/// What in an entry's result makes it a suspect. A suspect is repaired unless it [`is_signed`].
#[derive(Clone, Copy)]
pub(super) enum Watch {
    Nothing,
    Negative,
    /// A coordinate under half of its column's (f + 1)-th smallest value.
    FarTooSmall,
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '/', ':'])
}

/// Tells whether a name is that of a running variance or a second moment, in a model whose entries
/// have these `names`.
pub fn variance_test<'a>(names: impl Iterator<Item = &'a str>) -> impl Fn(&str) -> bool {
    let words = Vec::from_iter(names.flat_map(parts));
    let present = VARIANCES_BESIDE.iter().filter(|(_, companion)| words.contains(companion));
    let more_variances = Vec::from_iter(present.map(|(name, _)| *name));
    let ends_in = |part: &str, word: &str| {
        part.strip_suffix(word).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'))
    };
    move |name| {
        parts(name).any(|part| {
            more_variances.contains(&part) || VARIANCES.iter().any(|word| ends_in(part, word))
        })
    }
}

/// What to watch for in each entry, by its index.
pub(super) fn watches(table: &Table) -> Vec<Watch> {
    let is_variance = variance_test(table.entries().map(|entry| entry.name.as_str()));
    let mut watches = vec![Watch::Nothing; table.entries().count()];
    // The mean is the undefended baseline, and has to stay that.
    let is_mean =
        |part: &[Floats]| table.options.policy.rules()[part[0].rule].to_string() == "mean";
    for Floats { entry, passed, .. } in table.parts().filter(|part| !is_mean(part)).flatten() {
        watches[entry.index] = match entry.dtype.kind() {
            _ if passed.is_some() => Watch::Nothing,
            Kind::Complex => Watch::Nothing,
            _ if is_variance(&entry.name) => Watch::FarTooSmall,
            _ if table.has_several => Watch::Negative,
            _ => Watch::Nothing,
        };
    }
    watches
}

impl Watch {
    /// Looks at the `result` of an entry from the value `first` on. `f` of the `kept` clients may be
    /// hostile.
    pub(super) fn finds<T: Working>(
        self,
        floats: &Floats,
        first: usize,
        result: &[T],
        kept: &[usize],
        f: usize,
    ) -> Result<bool> {
        match self {
            Self::Nothing => return Ok(false),
            Self::Negative => return Ok(any(result, |value| value < T::zero())),
            Self::FarTooSmall => {}
        }
        // A coordinate is too small if at most f values of its column are within twice it.
        for (first, block) in (first..).step_by(BLOCK).zip(result.chunks(BLOCK)) {
            let (mut within, mut values) = (vec![0_u32; block.len()], vec![T::zero(); block.len()]);
            for cell in kept.iter().flat_map(|&client| &floats.cells[client]) {
                cell.read(first, &mut values)?;
                for (count, (&x, &own)) in within.iter_mut().zip(values.iter().zip(block)) {
                    *count += u32::from(x <= own + own);
                }
            }
            if any(&within, |count| count as usize <= f) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether more than `f` of the `kept` clients have a negative value in the entry. Such values are
/// then honest, whatever the entry is called.
pub(super) fn is_signed<T: Working>(
    floats: &Floats,
    kept: impl Iterator<Item = usize>,
    f: usize,
) -> Result<bool> {
    let mut count = 0;
    for cell in kept.flat_map(|client| &floats.cells[client]) {
        count += usize::from(cell.any(|value: T| value < T::zero())?);
        if count > f {
            return Ok(true);
        }
    }
    Ok(false)
}
