//! What the server asks of its clients.

use byzopt::Real;
use serde::{Deserialize, Serialize};

use crate::stream::Moment;
use crate::xyz::{Point, Shape, Xyz};

/// The server's broadcast. It holds all that a [`Client`](crate::Client) needs, settings included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request<T> {
    pub(crate) moment: Moment,
    pub(crate) ask: Ask,
    pub(crate) batch: usize,
    pub(crate) point: Point<T>,
    /// What the server passes on besides the point: its latest aggregate, such as a term of a series
    /// or a global gradient, or the multipliers of its cuts.
    pub(crate) carried: Vec<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ask {
    /// D_x, D_y and D_z.
    Directions,
    /// Their running averages, with these coefficients.
    Momentum(Xyz<f64>),
    /// Their PAGE estimates. `refresh` is the shared coin, `refresh_batch` is b'.
    Page { refresh: bool, refresh_batch: usize },
    /// ∇_y g.
    LowerGradient,
    /// The sum of the directions of local steps on y.
    LocalLower(LocalSteps),
    /// ∇_y f.
    UpperGradient,
    /// ∇²_yy g times the carried vector.
    HessianProduct,
    /// D_x alone.
    Hypergradient,
    /// The sum of the directions of local steps on x.
    LocalUpper(LocalSteps),
    /// The mean of the gradients along local steps on y. A client may choose their number.
    MeanGradient(LocalSteps),
    /// The term after the carried one, in a series with this step.
    Term(f64),
    /// The hypergradient of the client's own problem.
    LocalHypergradient(Series),
    /// A step of Prometheus.
    Tracking(Tracking),
    /// A step of ADBO.
    Primal(Primal),
    /// One of ADBO's rounds on g.
    Forward(Unrolled),
    /// One round of their adjoint, for the cut at this `place` among so many `cuts`.
    Backward { unrolled: Unrolled, place: u16, cuts: u16 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Series {
    pub(crate) terms: u16,
    pub(crate) step: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tracking {
    pub(crate) series: Series,
    pub(crate) step_x: f64,
    pub(crate) step_y: f64,
    pub(crate) refresh: bool,
    pub(crate) refresh_batch: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Primal {
    pub(crate) step_x: f64,
    pub(crate) step_y: f64,
    pub(crate) cuts: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unrolled {
    pub(crate) index: u16,
    pub(crate) rounds: u16,
    pub(crate) step: f64,
}

impl Unrolled {
    pub(crate) fn is_last(self) -> bool {
        self.index.saturating_add(1) >= self.rounds
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LocalSteps {
    pub(crate) count: u16,
    pub(crate) size: f64,
}

impl<T: Real> Request<T> {
    /// Each block of a reply belongs to the variable that it will move.
    pub(crate) fn reply_shape(&self) -> Shape {
        let (Xyz { x, y, z }, none) = (self.point.shape(), Shape::default());
        match self.ask {
            Ask::Directions | Ask::Momentum(_) | Ask::Page { .. } => Xyz { x, y, z },
            Ask::LowerGradient | Ask::LocalLower(_) | Ask::MeanGradient(_) => Xyz { y, ..none },
            Ask::UpperGradient | Ask::HessianProduct | Ask::Term(_) => Xyz { z, ..none },
            Ask::Hypergradient | Ask::LocalUpper(_) | Ask::LocalHypergradient(_) => {
                Xyz { x, ..none }
            }
            Ask::Tracking(_) => Xyz { x, y, ..none },
            // ADBO has no z, and uses that block for one number a cut.
            Ask::Primal(Primal { cuts, .. }) => Xyz { x, z: cuts.into(), ..none },
            Ask::Backward { unrolled, cuts, .. } if unrolled.is_last() => {
                Xyz { x, z: cuts.into(), ..none }
            }
            Ask::Forward(_) | Ask::Backward { .. } => Xyz { y, ..none },
        }
    }

    /// Whether this exchange belongs to the step of x, and not to an inner loop.
    pub(crate) fn is_outer(&self) -> bool {
        self.reply_shape().x > 0 && !matches!(self.ask, Ask::Backward { .. })
    }

    /// Whether no step has any part in the replies, neither the server's nor a client's own.
    pub(crate) fn precedes_every_step(&self) -> bool {
        let takes_none = match self.ask {
            Ask::Directions | Ask::Momentum(_) | Ask::Page { .. } | Ask::LowerGradient => true,
            Ask::MeanGradient(steps) => steps.size == 0.0,
            _ => false,
        };
        takes_none && self.moment == Moment::first(self.moment.seed)
    }

    /// The batches that a reply takes, where a larger one counts by its size. `local` is the
    /// client's own number of local steps.
    pub(crate) fn batches(&self, local: Option<u16>) -> f64 {
        let corrected = |refresh: bool, size: usize| {
            if refresh { size as f64 / self.batch as f64 } else { 2.0 }
        };
        match self.ask {
            Ask::Directions | Ask::Momentum(_) | Ask::Hypergradient => 2.0,
            Ask::Page { refresh, refresh_batch } => 2.0 * corrected(refresh, refresh_batch),
            Ask::LocalLower(steps) | Ask::LocalUpper(steps) => 2.0 * (f64::from(steps.count) - 1.0),
            Ask::MeanGradient(steps) => local.unwrap_or(steps.count).into(),
            Ask::LocalHypergradient(series) => f64::from(series.terms) + 2.0,
            Ask::Tracking(ask) => {
                (f64::from(ask.series.terms) + 2.0) * corrected(ask.refresh, ask.refresh_batch)
            }
            Ask::LowerGradient | Ask::UpperGradient | Ask::HessianProduct | Ask::Term(_) => 1.0,
            Ask::Primal(_) | Ask::Forward(_) | Ask::Backward { .. } => 1.0,
        }
    }

    /// Whether the lengths fit together, as they do unless a stored request was damaged.
    pub(crate) fn is_consistent(&self) -> bool {
        let (Xyz { x, y, z }, carried) = (self.point.shape(), self.carried.len());
        y == z
            && match self.ask {
                Ask::LocalLower(_) | Ask::HessianProduct | Ask::Term(_) => carried == y,
                Ask::LocalUpper(_) => carried == x,
                Ask::Tracking(_) => carried == x || self.moment.round == 0,
                Ask::Primal(ask) => carried == ask.cuts.into(),
                Ask::Forward(unrolled) => carried == y || unrolled.index == 0,
                Ask::Backward { place, cuts, .. } => carried == y && place < cuts,
                _ => true,
            }
    }
}
