//! The inequality on one subset, measured directly.

use crate::engine::Fault;
use crate::engine::distance::{add_distances_to, move_and_measure};
use crate::engine::scratch::Scratch;
use crate::engine::source::{Pass, Source};
use crate::engine::tile::{Tile, stride};
use crate::error::{Error, require_finite_output, require_output_length};
use crate::magnitude::{Magnitude, add_up};
use crate::memory;
use crate::real::{Real, power_of_two};
use crate::rows::Rows;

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
    let (members, scratch) = (rows.select(subset)?, Scratch::default());
    let all = memory::collect(0..subset.len())?;
    Rounding::new(&members, &scratch)
        .map(|rounding| Rounding { n: rows.n(), ..rounding })
        .and_then(|rounding| measure(&members, output, &all, &rounding, &scratch))
        .map_err(Fault::on_finite_rows)
}

/// What the slack is computed from.
pub(super) struct Rounding {
    pub(super) n: usize,
    /// ε·‖xᵢ‖ + √d·τ for each row.
    units: Vec<Magnitude>,
}

impl Rounding {
    pub(super) fn new<T: Real>(rows: &Rows<T>, scratch: &Scratch) -> Result<Self, Fault> {
        let (source, mut origin) =
            (Source::new(rows, scratch), memory::filled(T::zero(), rows.d())?);
        let norms = move_and_measure(&source, Pass::WIDE, &mut origin, |_, _, _| Ok(()))?;
        let floor = Magnitude::new(T::min_positive_value().widen() * (rows.d() as f64).sqrt());
        let unit = |norm: Magnitude| norm * T::epsilon().widen() + floor;
        Ok(Self { n: rows.n(), units: memory::collect(norms.into_iter().map(unit))? })
    }

    /// The slack of a subset at κ = 0.
    pub(super) fn slack(&self, subset: &[usize]) -> Magnitude {
        subset.iter().map(|&i| self.units[i]).max().unwrap_or(Magnitude::ZERO) * (self.n + 4) as f64
    }
}

pub(super) fn measure<T: Real>(
    rows: &Rows<T>,
    output: &[T],
    subset: &[usize],
    rounding: &Rounding,
    scratch: &Scratch,
) -> Result<SubsetCheck, Fault> {
    let size = subset.len();
    let members = rows.select(subset)?.with_row(output)?;
    let empty = || memory::filled(Magnitude::ZERO, size + 1);
    let source = Source::new(&members, scratch);
    let parts = source.sweep(Pass::NARROW, &mut [], empty, |totals, tile, _, buffer| {
        let (wide, spare) = tile.widen(buffer, 2)?;
        let (mean, pivot) = spare.split_at_mut(tile.width);
        let scale = centre(wide, size, &mut pivot[..tile.width], mean);
        let mut squares = empty()?;
        add_distances_to(
            tile.arch,
            Tile::packed(tile.arch, wide, tile.width, None),
            mean,
            &mut squares,
        )?;
        let undo = Magnitude::new(1.0 / scale).squared();
        totals.iter_mut().zip(squares).for_each(|(total, square)| *total += square * undo);
        Ok(())
    })?;
    let squares = add_up(parts);
    let variance = squares[..size].iter().copied().sum::<Magnitude>() / Magnitude::new(size as f64);
    Ok(SubsetCheck { squared_error: squares[size], variance, slack: rounding.slack(subset) })
}

/// Subtracts the first of the packed rows from all, so that the `mean` of the first `size` keeps
/// the digits in which they differ. Returns the factor that it applied, lest a difference overflow
/// or the mean of subnormal values be rounded away.
fn centre(rows: &mut [f64], size: usize, pivot: &mut [f64], mean: &mut [f64]) -> f64 {
    let (width, stride) = (mean.len(), stride::<f64>(mean.len()));
    let is_huge = |row: &[f64]| row[..width].iter().fold(false, |any, x| any | (x.abs() > 1e295));
    let is_tiny = |row: &[f64]| row[..width].iter().all(|x| x.abs() < 1e-100);
    let scale = if rows.chunks(stride).any(is_huge) {
        power_of_two(-40)
    } else if rows.chunks(stride).all(is_tiny) {
        power_of_two(100)
    } else {
        1.0
    };
    pivot.copy_from_slice(&rows[..width]);
    mean.fill(0.0);
    for (i, row) in rows.chunks_mut(stride).enumerate() {
        row.iter_mut().zip(&*pivot).for_each(|(x, pivot)| *x = *x * scale - pivot * scale);
        if i < size {
            mean.iter_mut().zip(&*row).for_each(|(sum, x)| *sum += x);
        }
    }
    mean.iter_mut().for_each(|sum| *sum /= size as f64);
    scale
}
