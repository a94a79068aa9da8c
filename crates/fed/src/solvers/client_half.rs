//! What a solver does at a client: it answers each request from the client's oracle.

use byzopt::Real;

use crate::batch::Batch;
use crate::error::OracleError;
use crate::oracle::{Lower, Oracle, Upper};
use crate::stream::Purpose;
use crate::xyz::{Point, Shape};

pub(crate) type Computed = Result<(), OracleError>;

/// The client's half of a solver, implemented by what its server asks. A client knows nothing else
/// of the solver, so the value must hold every parameter that a reply depends on.
pub(crate) trait ClientHalf: Copy {
    /// What a client keeps between requests.
    type State<T>: Default;

    /// What is known of the exchange before any reply is computed.
    fn outline(self, header: &Header) -> Outline;

    /// Overwrites `job.out` with the reply.
    fn reply<T: Real>(self, state: &mut Self::State<T>, job: Job<T>) -> Computed;

    /// Whether a state, which may have been saved, belongs to a point of this shape.
    fn fits<T>(_state: &Self::State<T>, _shape: Shape) -> bool {
        true
    }
}

/// The sizes in a request.
pub(crate) struct Header {
    pub(crate) round: u64,
    pub(crate) batch: usize,
    pub(crate) point: Shape,
    /// The length of the carried vector.
    pub(crate) carried: usize,
    /// The client's own number of local steps, if it has one.
    pub(crate) local_steps: Option<u16>,
}

pub(crate) struct Outline {
    /// Each block of a reply belongs to the variable that it will move, whose rule aggregates it.
    pub(crate) reply: Shape,
    /// The batches that a reply takes. A larger batch counts in proportion to its size.
    pub(crate) batches: f64,
    /// Whether the exchange belongs to the step of x, and not to an inner loop.
    pub(crate) is_outer: bool,
    /// Whether the replies depend on no step size, if this is the first exchange of a run.
    pub(crate) ignores_steps: bool,
    /// Whether the request carries what the reply needs, as it does unless it was damaged.
    pub(crate) is_consistent: bool,
}

impl Outline {
    pub(super) fn new(reply: Shape, batches: f64) -> Self {
        Self { reply, batches, is_outer: reply.x > 0, ignores_steps: false, is_consistent: true }
    }

    pub(super) fn requiring(self, is_consistent: bool) -> Self {
        Self { is_consistent, ..self }
    }
}

/// One client's work on one request.
pub(crate) struct Job<'a, 'b, T> {
    pub(crate) sampler: &'a mut Sampler<'b, T>,
    pub(crate) point: &'a Point<T>,
    pub(crate) carried: &'a [T],
    /// As in [`Header`].
    pub(crate) local_steps: Option<u16>,
    /// It has the length of [`Outline::reply`].
    pub(crate) out: &'a mut [T],
    /// Memory that outlives the request, so that a reply need not allocate.
    pub(crate) scratch: &'a mut Vec<T>,
}

/// A client's oracle during one exchange. It names the batches and counts their samples.
pub(crate) struct Sampler<'a, T> {
    pub(crate) oracle: &'a mut dyn Oracle<T>,
    /// The next batch. A solver may change its `size` and its `draw`.
    pub(crate) batch: Batch,
    pub(crate) samples: u64,
}

impl<T: Real> Sampler<'_, T> {
    pub(crate) fn lower(&mut self, x: &[T], y: &[T], out: Lower<T>) -> Computed {
        let batch = self.take(Purpose::LowerBatch);
        self.oracle.lower(x, y, &batch, out).map(drop)
    }

    pub(crate) fn upper(&mut self, x: &[T], y: &[T], out: Upper<T>) -> Computed {
        let batch = self.take(Purpose::UpperBatch);
        self.oracle.upper(x, y, &batch, out).map(drop)
    }

    fn take(&mut self, purpose: Purpose) -> Batch {
        self.samples = self.samples.saturating_add(self.batch.size as u64);
        Batch { purpose, ..self.batch }
    }
}
