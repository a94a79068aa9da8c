//! The limits of a provider's arithmetic.

use crate::floats::Real;

/// The float type in which a provider holds the point and does its ordinary arithmetic.
#[derive(Clone, Copy)]
pub(crate) struct Precision {
    pub(crate) epsilon: f64,
    pub(crate) largest: f64,
    pub(crate) least_normal: f64,
    /// Gives the nearest value that the type holds.
    pub(crate) round: fn(f64) -> f64,
}

impl Precision {
    pub(crate) fn of<T: Real>() -> Self {
        let limits = [T::epsilon(), T::max_value(), T::min_positive_value()];
        let [epsilon, largest, least_normal] = limits.map(T::widen);
        Self { epsilon, largest, least_normal, round: |value| T::narrow(value).widen() }
    }
}
