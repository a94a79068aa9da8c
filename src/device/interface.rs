//! The kernels that a device has.

use std::fmt;

use super::view::View;
use crate::error::Error;

/// Rows of at most `f32` precision, and a point v of `f32` values, on another processor.
///
/// Below, yᵢ is row i of the view, and zᵢ is yᵢ less the centre that [`Centre`] names, in `f64`. The
/// same calls must give the same bits. A NaN or an infinity must carry over into the results.
pub trait Device {
    /// The number of rows n, and their length d.
    fn shape(&self) -> (usize, usize);

    /// The most additions that any term of [`products`](Self::products) goes through.
    fn longest_sum(&self) -> usize;

    /// All ⟨zᵢ, zⱼ⟩, row after row.
    fn products(&mut self, view: &View, centre: Centre) -> Result<Vec<f64>, Error>;

    /// With c the centre plus Σ shiftᵢ·zᵢ: each ‖yᵢ − c‖², and then ‖v − c‖². An empty `shift` is
    /// zero. The last value means nothing unless the point has been set.
    fn distances(&mut self, view: &View, centre: Centre, shift: &[f64]) -> Result<Vec<f64>, Error>;

    /// From the point, with q = Σ firstᵢ·zᵢ and r = Σ secondᵢ·zᵢ: each ⟨q, zᵢ⟩, then ‖q‖² and ‖r‖².
    fn direction(&mut self, view: &View, first: &[f64], second: &[f64]) -> Result<Vec<f64>, Error>;

    /// Sets v to own·v + Σ weightsᵢ·zᵢ, rounded to the nearest finite values. With `own` zero and
    /// from the origin, the old v is not read. Returns whether all sums were finite.
    fn combine(
        &mut self,
        view: &View,
        centre: Centre,
        weights: &[f64],
        own: f64,
    ) -> Result<bool, Error>;

    /// Sets each column of v to the mean without the `trimmed` least and greatest values. Returns
    /// whether all values were finite.
    fn trim(&mut self, view: &View, trimmed: usize) -> Result<bool, Error>;

    /// Whether each of these rows is free of NaN and infinity.
    fn are_finite(&mut self, rows: &[usize]) -> Result<Vec<bool>, Error>;

    /// Copies `values` to the point, or zeros if there are none.
    fn set_point(&mut self, values: &[f32]) -> Result<(), Error>;

    /// Copies the point to the host.
    fn get_point(&mut self, values: &mut [f32]) -> Result<(), Error>;
}

/// The centre that a kernel subtracts from the rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Centre {
    /// Nothing.
    Origin,
    /// v.
    Point,
    /// y₀.
    FirstRow,
}

/// The [`Error::Custom`] of a call that needs a pass which devices lack. It has to run on the host.
#[derive(Debug)]
pub struct Uncovered;

impl fmt::Display for Uncovered {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("this call cannot run on a device")
    }
}

impl std::error::Error for Uncovered {}

impl Uncovered {
    /// As the error of a call.
    pub fn error() -> Error {
        Error::Custom(Box::new(Self))
    }
}
