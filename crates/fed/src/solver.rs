//! A solver as users name it.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::solvers::server_half::{ServerHalf, Traits};
use crate::solvers::{Kind, with_kind};

/// A solver, parsed from its name.
///
/// | Name | Method |
/// |---|---|
/// | `br-fedbi` | One simultaneous step of x, y and z a round, along stochastic directions. |
/// | `br-fedbim` | The same with momentum at each client: [`Settings::momentum`](crate::Settings). |
/// | `br-fedbip(refresh=b', p=p)` | The same with PAGE. By default b' = 4b and p = b/(b + b'). |
/// | `bilantine(inner=1, terms=5)` | BILANTINE-style sub-loops: `inner` steps of y, then a Neumann series with `terms` Hessian products, then a step of x. |
/// | `fednest(inner=1, terms=5, local=5)` | The same with `local` drift-corrected steps at each client for every step of y and x. |
/// | `afbo(inner=1, terms=5, local=1, step=0)` | The loops of `bilantine` on each client's latest replies, fresh or stale. A client averages `local` gradients for y, `step` apart. |
/// | `afl(inner=1, terms=5, local=1, step=0)` | The same with each client's own series, which biases the hypergradient. |
/// | `adbo(inner=5, every=10, cuts=10, dual=0.1, decay=0.03)` | Asynchronous primal-dual steps on at most `cuts` cutting planes. One is made `every` so many rounds, from `inner` rounds on g. `dual` and `decay` move their multipliers. |
/// | `sdbo(inner=5, every=10, cuts=10, dual=0.1, decay=0.03)` | The same, waiting for every client. |
/// | `prometheus(terms=5, period=10, refresh=b')` | Gradient tracking with a private y at each client. Estimates are refreshed every `period` rounds on b' samples, by default `period`·b. |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    name: &'static str,
    pub(crate) kind: Kind,
}

/// What the other byzopt crates ask about a solver, so that none of them tests its name.
#[doc(hidden)]
impl Solver {
    /// Every solver, each with its default parameters.
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::defaults().into_iter().map(|(name, kind)| Self { name, kind })
    }

    /// The name, without the parameters.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether its paper compares it by time, so that an experiment gives it delays by default.
    pub fn is_timed(&self) -> bool {
        self.traits(1).is_timed
    }

    /// Whether it goes on with stale replies, so that the quorum and the outer staleness apply.
    pub fn is_asynchronous(&self) -> bool {
        self.traits(1).is_asynchronous
    }

    /// Whether each client may have its own number of local steps, and the inner staleness applies.
    pub fn takes_client_steps(&self) -> bool {
        self.traits(1).takes_client_steps
    }

    /// Whether z is an iterate like x and y, so that a schedule applies to its step too.
    pub fn is_single_loop(&self) -> bool {
        self.traits(1).is_single_loop
    }

    /// The local steps that make up one step of x or y, if it takes such steps, as FedNest does.
    pub fn local_steps(&self) -> Option<u16> {
        self.traits(1).local_steps
    }

    /// PAGE's large batch b' beside a `batch` of b, if the solver uses PAGE.
    pub fn page_refresh(&self, batch: usize) -> Option<usize> {
        self.traits(batch).page_refresh
    }

    fn traits(&self, batch: usize) -> Traits {
        with_kind!(self.kind, |solver| solver.traits(batch))
    }
}

impl FromStr for Solver {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Kind::parse(text).map(|(name, kind)| Self { name, kind }).map_err(Error::Invalid)
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.kind.text(self.name))
    }
}
