//! The formulas of the theorems, for arguments that have been checked.
//!
//! Write ⟦w⟧ for the root of the mean of E‖w‖² over the rounds. Each solver's aggregates obey
//! ⟦aggregate − D⟧ ≤ ε + τ·⟦length of the step⟧, and its ε and τ are its [`Deviation`]. Then
//!
//! ```text
//! ⟦∇Φ⟧² ≤ 2·gap/(η_x K) + F²/(1 − θ)        θ = γ²/(1 − L_phi η_x)
//! ```
//!
//! where ⟦aggregate for x − ∇Φ⟧ ≤ F + γ·⟦aggregate for x⟧. [`Tracking`] holds F and γ.

use byzopt_fed::Xyz;

use super::constants::Constants;

/// How a client estimates its directions.
#[derive(Clone, Copy)]
pub(super) enum Estimator {
    /// `br-fedbi`: on one batch.
    Plain,
    /// `br-fedbim`, with one coefficient for x, y and z.
    Momentum { beta: f64, ell: f64 },
    /// `br-fedbip`, which takes a batch of `refresh` samples with this `probability`.
    Page { refresh: f64, probability: f64, ell: f64 },
}

/// All that a bound depends on, but for the step sizes.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub constants: &'a Constants,
    pub estimator: Estimator,
    pub kappa: f64,
    pub honest: f64,
    pub batch: f64,
    /// K. It is infinite for the floor.
    pub rounds: f64,
}

/// How far the aggregates lie from the honest clients' mean of the exact directions.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    /// ε: the part that does not depend on the steps.
    fixed: Xyz<f64>,
    /// τ: the part for each unit of a step's length, which comes from using earlier points.
    lag: f64,
}

/// How far the aggregate for x lies from ∇Φ, given the steps of y and z.
#[derive(Clone, Copy)]
pub(super) struct Tracking {
    /// F: the part that is there even if x stands still.
    offset: f64,
    /// γ/η_x: the part that comes from y and z following a moving x.
    drift: f64,
}

impl Run<'_> {
    pub fn deviation(&self) -> Deviation {
        let (Constants { zeta, sigma, .. }, root_kappa) = (self.constants, self.kappa.sqrt());
        // Noise spreads the replies, which the rule turns into an error, and it moves their mean.
        let noise_gain = root_kappa + self.honest.sqrt().recip();
        // The share of σ² that a reply keeps, the weight of the first directions, and τ.
        let (variance, first, lag) = match self.estimator {
            Estimator::Plain => (self.batch.recip(), 0.0, 0.0),
            Estimator::Momentum { beta, ell } => (
                (1.0 - beta) / (1.0 + beta) / self.batch,
                beta / ((1.0 - beta) * self.rounds).sqrt(),
                ell * beta / (1.0 - beta),
            ),
            Estimator::Page { refresh, probability, ell } => {
                let corrections = (1.0 - probability) / probability;
                (refresh.recip(), 0.0, noise_gain * ell * (corrections / self.batch).sqrt())
            }
        };
        let (noise, d0) = (noise_gain * variance.sqrt(), self.constants.first_directions());
        let error = |zeta: f64, sigma: f64, d0: f64| root_kappa * zeta + noise * sigma + first * d0;
        let fixed = Xyz {
            x: error(zeta.x, sigma.x, d0.x),
            y: error(zeta.y, sigma.y, d0.y),
            z: error(zeta.z, sigma.z, d0.z),
        };
        Deviation { fixed, lag }
    }

    /// ω/η, where ω is the share of a step's length that comes back as an error in the next
    /// steps of y and z. The theorems need ω < 1.
    pub fn feedback(&self, deviation: Deviation) -> f64 {
        let Constants { mu, L, M_z, .. } = *self.constants;
        deviation.lag * (1.0 + L / mu) * (2.0 + M_z / mu)
    }

    /// `None` unless ω < 1. With a lag, the two steps must be equal.
    pub fn tracking(&self, deviation: Deviation, step_y: f64, step_z: f64) -> Option<Tracking> {
        let Constants { mu, L, M_z, L_y, L_z, a0, b0, .. } = *self.constants;
        let (gains, Deviation { fixed, lag }) = (self.constants.gains(), deviation);
        // The share of the first distance to y* or z* that is left in the mean over the rounds.
        let left = |step: f64| (step * mu * self.rounds).sqrt().recip();
        let start = mu * (gains.y * a0 * left(step_y) + gains.z * b0 * left(step_z));
        let mut offset = self.constants.amplified(fixed) + start;
        let mut drift = gains.y * L_y / step_y + gains.z * L_z / step_z;
        if lag > 0.0 {
            let omega = Some(step_y * self.feedback(deviation)).filter(|&omega| omega < 1.0)?;
            // Λ, c and N of the theorem. The sums in brackets bound the length of a step.
            let lag_gain = (1.0 + gains.y + gains.z) * lag / (1.0 - omega);
            let error_gain = 1.0 + L / mu;
            let distance_gain = L + error_gain * M_z;
            let errors = error_gain * ((1.0 + M_z / mu) * fixed.y + fixed.z);
            offset += lag_gain * step_y * (errors + (distance_gain * a0 + L * b0) * left(step_y));
            drift += lag_gain * (1.0 + (distance_gain * L_y + L * L_z) / mu);
        }
        Some(Tracking { offset, drift })
    }

    /// The η_x at which L_phi·η_x + γ² reaches 1.
    pub fn step_limit(&self, tracking: Tracking) -> f64 {
        let curvature = self.constants.L_phi;
        2.0 / (curvature + curvature.hypot(2.0 * tracking.drift))
    }

    /// The bound. `None` unless L_phi·η_x + γ² < 1.
    pub fn error(&self, Tracking { offset, drift }: Tracking, step_x: f64) -> Option<f64> {
        let (room, gamma) = (1.0 - self.constants.L_phi * step_x, drift * step_x);
        let descent = 2.0 * self.constants.gap / (step_x * self.rounds);
        (gamma * gamma < room).then(|| descent + offset * offset / (1.0 - gamma * gamma / room))
    }
}
