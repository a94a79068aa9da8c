//! What is measured during a run. Checkpoints store these types by their field names.

use serde::{Deserialize, Serialize};

/// Where a run stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// Waiting, under way or interrupted.
    Unfinished,
    /// It has done all its rounds.
    Finished,
    /// It stopped for this cause. Its scores are those of its last finite point.
    Diverged(String),
}

impl Status {
    /// Why the run diverged, if it did.
    pub fn cause(&self) -> Option<&str> {
        if let Self::Diverged(cause) = self { Some(cause) } else { None }
    }
}

/// One row of `metrics.csv`. The costs are totals since round 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The rounds that were completed.
    pub round: u64,
    /// The vectors that were aggregated.
    pub communications: u64,
    /// Their size, up from and down to each client.
    pub bytes: u64,
    /// The batch sizes of all the honest clients' oracle calls.
    pub samples: u64,
    /// Of the solver's rounds alone.
    pub seconds: f64,
    /// In percent.
    pub test_accuracy: Option<f64>,
    /// The mean cross-entropy.
    pub test_loss: Option<f64>,
    /// In percent, on the rows of `holdout`.
    pub validation_accuracy: Option<f64>,
    /// The mean cross-entropy on those rows.
    pub validation_loss: Option<f64>,
    /// ‖∇Φ(x)‖², which only the quadratic task knows.
    pub hypergradient_error: Option<f64>,
    /// The rounds in which the projection shortened z.
    pub projections: u64,
    /// Of the simulated clients, if they have delays.
    #[serde(default)]
    pub virtual_time: Option<f64>,
}

impl Metrics {
    /// The mean time of a round.
    pub fn seconds_per_round(&self) -> f64 {
        self.seconds / self.round.max(1) as f64
    }

    /// Whether the radius, and not the problem, decided z in most rounds.
    pub(crate) fn is_mostly_projected(&self) -> bool {
        self.projections > self.round / 2
    }
}
