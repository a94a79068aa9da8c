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
    /// The sub-loop solvers' latest aggregate: a term of the series, or a global gradient.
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
            Ask::LowerGradient | Ask::LocalLower(_) => Xyz { y, ..none },
            Ask::UpperGradient | Ask::HessianProduct => Xyz { z, ..none },
            Ask::Hypergradient | Ask::LocalUpper(_) => Xyz { x, ..none },
        }
    }

    /// Whether the lengths fit together, as they do unless a stored request was damaged.
    pub(crate) fn is_consistent(&self) -> bool {
        let carries =
            matches!(self.ask, Ask::LocalLower(_) | Ask::HessianProduct | Ask::LocalUpper(_));
        self.point.y.len() == self.point.z.len()
            && (!carries || self.carried.len() == self.reply_shape().total())
    }
}
