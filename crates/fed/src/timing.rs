//! How long clients take, and how long an asynchronous server waits for them.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::error::{Error, require};
use crate::stream::{Moment, Purpose};

/// The virtual time of a [`Simulation`](crate::Simulation). By default no job takes any.
///
/// A client works on one request at a time. A job takes `median`·exp(`sigma`·N(0, 1)), plus
/// `compute` for each batch that it evaluates. Synchronous solvers wait for every client, so their
/// iterates do not depend on any of this.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// The median delay of a job. Default 0.
    pub median: f64,
    /// The standard deviation of its logarithm, at most 10. Default 1.
    pub sigma: f64,
    /// The time for one batch of [`Settings::batch`](crate::Settings) samples. Default 0.
    pub compute: f64,
    /// The first so many clients are slow. Default 0.
    pub stragglers: usize,
    /// The factor on their times. Default 5.
    pub slowdown: f64,
    /// If false, only the exchanges that move x take time, and every client answers the others at
    /// once. Default true.
    pub inner: bool,
    /// τ: no reply is used more than so many rounds after its request. Default 10.
    pub outer_staleness: u64,
    /// ρ: no gradient for y is used more than so many steps of y after its request. Default 10.
    pub inner_staleness: u64,
    /// S: the clients that must have replied since the last step of its kind. Default: half of
    /// them, rounded up.
    pub quorum: Option<usize>,
    /// In `afbo` and `afl`, client i takes entry i mod the length in place of the solver's `local`.
    /// Default: empty, so none does.
    pub local_steps: Vec<u16>,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            median: 0.0,
            sigma: 1.0,
            compute: 0.0,
            stragglers: 0,
            slowdown: 5.0,
            inner: true,
            outer_staleness: 10,
            inner_staleness: 10,
            quorum: None,
            local_steps: Vec::new(),
        }
    }
}

impl Timing {
    /// The upper limits keep every sum of delays finite.
    pub(crate) fn validate(&self, clients: usize) -> Result<(), Error> {
        for (name, value, most) in [
            ("the median delay", self.median, 1e30),
            ("the sigma of the delay", self.sigma, 10.0),
            ("the time for a batch", self.compute, 1e30),
            ("the slowdown", self.slowdown, 1e30),
        ] {
            require((0.0..=most).contains(&value), name, &format!("from 0 to {most:?}"), value)?;
        }
        let (stragglers, quorum) = (self.stragglers, self.quorum(clients));
        let all = format!("{clients}, the number of clients");
        let most = format!("at most {all}");
        require(stragglers <= clients, "the number of stragglers", &most, stragglers)?;
        let range = format!("from 1 to {all}");
        require((1..=clients).contains(&quorum), "the quorum", &range, quorum)?;
        require(!self.local_steps.contains(&0), "a number of local steps", "at least 1", 0)
    }

    /// The quorum among so many clients, with its default filled in.
    #[doc(hidden)]
    pub fn quorum(&self, clients: usize) -> usize {
        self.quorum.unwrap_or(clients.div_ceil(2))
    }

    pub(crate) fn local_steps_of(&self, client: usize) -> Option<u16> {
        client.checked_rem(self.local_steps.len()).map(|entry| self.local_steps[entry])
    }

    pub(crate) fn is_instant(&self) -> bool {
        self.median == 0.0 && self.compute == 0.0
    }

    pub(crate) fn delay(&self, moment: Moment, client: usize, batches: f64) -> f64 {
        let normal: f64 = moment.stream(client, Purpose::Delay, 0).sample(StandardNormal);
        let usual = self.median * (self.sigma * normal).exp() + self.compute * batches;
        if client < self.stragglers { self.slowdown * usual } else { usual }
    }
}
