//! The error at one point, from what the server sees there.

use byzopt::Aggregator;
use byzopt_fed::{Error, Xyz};

use super::bound::OVERFLOW;
use super::constants::{Constants, require_each};
use super::kappa::kappa;

/// A bound on ‖∇Φ(x)‖² at a point (x, y, z) with ‖z‖ ≤ `radius`, however it was reached.
///
/// `aggregates` are the norms of what `rule` makes of the n clients' directions at that point. A
/// round of `br-fedbi` moves each variable by its step size times that norm, unless z is projected.
///
/// ```text
/// ‖∇Φ(x)‖ ≤ R_x + k_y R_y + k_z R_z        R = ‖aggregate‖ + √κ ζ
/// k_z = L_xy/μ        k_y = (M_x + k_z M_z)/μ
/// ```
///
/// It does not need `gap`, `a0` or `b0`.
///
/// # Errors
///
/// If a constant or a norm is not valid, the constants have noise, or the rule has no κ that holds
/// for every input.
pub fn residual_bound(
    constants: &Constants,
    rule: &Aggregator<f64>,
    n: usize,
    f: usize,
    aggregates: Xyz<f64>,
) -> Result<f64, Error> {
    constants.validate_problem()?;
    require_each("aggregates", aggregates)?;
    if constants.sigma != Xyz::all(0.0) {
        let cause = "a bound at one point needs exact directions, so sigma must be 0";
        return Err(Error::Invalid(cause.into()));
    }
    let hidden = kappa(rule, n, f)?.sqrt() * constants.amplified(constants.zeta);
    let error = (constants.amplified(aggregates) + hidden).powi(2);
    if error.is_finite() { Ok(error) } else { Err(Error::Invalid(OVERFLOW.into())) }
}
