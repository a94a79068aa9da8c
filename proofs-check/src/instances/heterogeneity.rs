//! How much the clients differ.

use byzopt_fed::Error;

/// The constants of the paper's Assumption 8: over the honest clients, the variance of a gradient is
/// at most ζ² + B²·‖its mean‖². With B = 0 that is Assumption 4.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Heterogeneity {
    /// ζ of the upper loss.
    pub zeta_f: f64,
    /// ζ of the lower loss.
    pub zeta_g: f64,
    /// B of the upper loss.
    pub b_f: f64,
    /// B of the lower loss.
    pub b_g: f64,
}

impl Heterogeneity {
    /// With B = 0 on both levels.
    pub fn new(zeta_f: f64, zeta_g: f64) -> Self {
        Self { zeta_f, zeta_g, b_f: 0.0, b_g: 0.0 }
    }

    /// Sets B_f and B_g; not their squares.
    #[must_use]
    pub fn growing(self, b_f: f64, b_g: f64) -> Self {
        Self { b_f, b_g, ..self }
    }

    pub(super) fn validate(self) -> Result<(), Error> {
        [("ζ_f", self.zeta_f), ("ζ_g", self.zeta_g), ("B_f", self.b_f), ("B_g", self.b_g)]
            .into_iter()
            .try_for_each(|(name, value)| require_scale(name, value))
    }
}

/// The limit leaves room to square the messages of a run.
pub(super) fn require_scale(name: &str, value: f64) -> Result<(), Error> {
    if (0.0..=1e100).contains(&value) {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name} must be from 0 to 1e100, not {value:?}")))
}
