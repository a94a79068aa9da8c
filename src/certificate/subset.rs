//! The inequality on one subset, measured directly.

use crate::engine::{Provider, Scratch, Source};
use crate::error::{Error, require_finite_output, require_output_length};
use crate::floats::{Magnitude, Real};
use crate::memory;
use crate::passes::{CertificatePasses, Fault};
use crate::rows::Rows;
use crate::weights::{Weights, multiplicities};

/// How far an output is from the mean μ_S of a subset S of the rows, against their variance V_S.
///
/// In floating point the robustness inequality reads
///
/// ‖output − μ_S‖ ≤ √(κ·V_S) + (n + 4)·(1 + √κ)·(ε·max‖xᵢ‖ + √d·τ),
///
/// with the maximum over S, ε the machine epsilon of the rows' type and τ its least normal value.
/// The second term is the slack. Rows outside S have no say in it.
#[derive(Clone, Copy, Debug)]
pub struct SubsetCheck {
    pub(super) squared_error: Magnitude,
    pub(super) variance: Magnitude,
    /// The slack at κ = 0.
    pub(super) slack: Magnitude,
}

impl SubsetCheck {
    /// ‖output − μ_S‖²/V_S. It is 0 if the error is within the slack at κ = 0, and otherwise
    /// infinite if V_S = 0. A finite ratio beyond the range of `f64` is given as `f64::MAX`.
    pub fn ratio(&self) -> f64 {
        if self.holds(0.0) {
            0.0
        } else if self.variance.is_zero() {
            f64::INFINITY
        } else {
            (self.squared_error / self.variance).to_f64().min(f64::MAX)
        }
    }

    /// Whether the inequality holds with `kappa`. It never does with a negative one or NaN.
    pub fn holds(&self, kappa: f64) -> bool {
        if !(0.0..=f64::MAX).contains(&kappa) {
            return kappa == f64::INFINITY;
        }
        let allowed = (self.variance * kappa).sqrt() + self.slack * (1.0 + kappa.sqrt());
        self.squared_error <= allowed.squared()
    }
}

/// Measures `output` against the rows whose indices are in `subset`.
///
/// ```
/// let rows = byzopt::Rows::from_flat(&[0.0, 0.0, 1.0, 1.0, 1.0], 5)?;
/// let check = byzopt::check_subset(&rows, &[1.0], &[0, 1, 2, 3])?;
/// assert_eq!(check.ratio(), 1.0);
/// assert!(check.holds(1.0) && !check.holds(0.99));
/// # Ok::<(), byzopt::Error>(())
/// ```
///
/// # Errors
///
/// If `output` is not d finite values, or `subset` is empty, repeats an index, or names a row that
/// is missing or not finite.
pub fn check_subset<T: Real>(
    rows: &Rows<T>,
    output: &[T],
    subset: &[usize],
) -> Result<SubsetCheck, Error> {
    check(rows, None, output, subset)
}

/// As [`check_subset`], against the weighted mean and variance of the subset.
///
/// # Errors
///
/// Also if there is not one weight for each row, or the subset has no weight.
pub fn check_subset_weighted<T: Real>(
    rows: &Rows<T>,
    weights: &Weights,
    output: &[T],
    subset: &[usize],
) -> Result<SubsetCheck, Error> {
    weights.require_count(rows.n())?;
    check(rows, Some(weights), output, subset)
}

fn check<T: Real>(
    rows: &Rows<T>,
    weights: Option<&Weights>,
    output: &[T],
    subset: &[usize],
) -> Result<SubsetCheck, Error> {
    require_output_length(output.len(), rows.d())?;
    require_finite_output(output)?;
    let invalid = |cause: String| Err(Error::Invalid(format!("the subset {cause}")));
    if subset.is_empty() {
        return invalid("is empty".into());
    }
    let mut seen = memory::filled(false, rows.n())?;
    for &i in subset {
        if i >= rows.n() {
            return invalid(format!("names row {i}, but there are {} rows", rows.n()));
        } else if std::mem::replace(&mut seen[i], true) {
            return invalid(format!("names row {i} twice"));
        } else if !rows.row(i).all(T::is_finite) {
            return invalid(format!("names row {i}, which holds a NaN or an infinity"));
        }
    }
    if weights.is_some_and(|weights| subset.iter().all(|&i| weights.masses()[i] == 0.0)) {
        return invalid("has no weight".into());
    }
    let (members, all) = (rows.select(subset)?, memory::collect(0..subset.len())?);
    let weights = weights.map_or(Ok(None), |weights| weights.of_rows(subset.iter().copied()))?;
    let (counts, scratch) = (multiplicities(weights.as_ref(), subset.len())?, Scratch::default());
    let mut provider = Provider::storing(Source::new((&members).into(), &scratch), output, &mut []);
    Rounding::new(provider.passes(), rows.n())
        .and_then(|rounding| measure(provider.passes(), &all, &counts, &rounding))
        .map_err(Fault::on_finite_rows)
}

/// What the slack is computed from.
pub(super) struct Rounding {
    pub(super) n: usize,
    /// ε·‖xᵢ‖ + √d·τ for each row.
    units: Vec<Magnitude>,
}

impl Rounding {
    /// For the rows of `passes`, which are some or all of `n` rows.
    pub(super) fn new(passes: &mut dyn CertificatePasses, n: usize) -> Result<Self, Fault> {
        let precision = passes.precision();
        let floor = Magnitude::new(precision.least_normal * (passes.d() as f64).sqrt());
        let unit = |norm: Magnitude| norm * precision.epsilon + floor;
        Ok(Self { n, units: memory::collect(passes.norms()?.into_iter().map(unit))? })
    }

    /// The slack of a subset at κ = 0.
    pub(super) fn slack(&self, subset: &[usize]) -> Magnitude {
        subset.iter().map(|&i| self.units[i]).max().unwrap_or(Magnitude::ZERO) * (self.n + 4) as f64
    }
}

/// `counts` says how many times each row of `passes` counts.
pub(super) fn measure(
    passes: &mut dyn CertificatePasses,
    subset: &[usize],
    counts: &[f64],
    rounding: &Rounding,
) -> Result<SubsetCheck, Fault> {
    let counts = memory::collect(subset.iter().map(|&i| counts[i]))?;
    let squares = passes.deviations(subset, &counts)?;
    let sum: Magnitude = squares.iter().zip(&counts).map(|(&square, &count)| square * count).sum();
    let variance = sum / Magnitude::new(counts.iter().sum());
    Ok(SubsetCheck {
        squared_error: squares[subset.len()],
        variance,
        slack: rounding.slack(subset),
    })
}
