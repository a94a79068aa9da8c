//! What is measured during a run. Checkpoints store these types by their field names.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::write_whole;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Waiting, under way or interrupted.
    Unfinished,
    Finished,
    /// With the cause.
    Diverged(String),
}

impl Status {
    pub fn cause(&self) -> Option<&str> {
        if let Self::Diverged(cause) = self { Some(cause) } else { None }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Unfinished => "unfinished",
            Self::Finished => "finished",
            Self::Diverged(_) => "diverged",
        })
    }
}

/// One row of `metrics.csv`. The costs are totals since round 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub round: u64,
    pub communications: u64,
    pub bytes: u64,
    pub samples: u64,
    /// Of the solver's rounds alone.
    pub seconds: f64,
    /// In percent.
    pub test_accuracy: Option<f64>,
    pub test_loss: Option<f64>,
    pub validation_accuracy: Option<f64>,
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
    pub fn seconds_per_round(&self) -> f64 {
        self.seconds / self.round.max(1) as f64
    }

    /// Whether the radius, and not the problem, decided z in most rounds.
    pub fn is_mostly_projected(&self) -> bool {
        self.projections > self.round / 2
    }
}

pub fn write(path: &Path, rows: &[Metrics]) -> Result<()> {
    write_whole(path, |out| {
        let mut writer = csv::Writer::from_writer(out);
        rows.iter().try_for_each(|row| writer.serialize(row))?;
        writer.flush()
    })?;
    Ok(())
}
