//! The names of the solvers.

use std::fmt;
use std::str::FromStr;

use byzopt::grammar::{Call, argument, format_call};

use crate::error::Error;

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
pub struct Solver(pub(crate) Method);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Method {
    SingleLoop(Estimator),
    SubLoop(Loops),
    Anarchic(Anarchic),
    Planes(Planes),
    Prometheus(Prometheus),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Estimator {
    Plain,
    Momentum,
    Page { refresh: Option<usize>, probability: Option<f64> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Loops {
    pub(crate) inner: u16,
    pub(crate) terms: u16,
    /// FedNest's number of local steps.
    pub(crate) local: Option<u16>,
}

/// AFBO, or without a shared series AFL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Anarchic {
    pub(crate) shares_series: bool,
    pub(crate) inner: u16,
    pub(crate) terms: u16,
    pub(crate) local: u16,
    pub(crate) step: f64,
}

/// ADBO, or its synchronous form SDBO.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Planes {
    pub(crate) is_asynchronous: bool,
    pub(crate) inner: u16,
    pub(crate) every: u16,
    pub(crate) cuts: u16,
    pub(crate) dual: f64,
    pub(crate) decay: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Prometheus {
    pub(crate) terms: u16,
    pub(crate) period: u16,
    pub(crate) refresh: Option<usize>,
}

const KNOWN: [&str; 10] = [
    "br-fedbi",
    "br-fedbim",
    "br-fedbip",
    "bilantine",
    "fednest",
    "afbo",
    "afl",
    "adbo",
    "sdbo",
    "prometheus",
];
const PLANES: Planes =
    Planes { is_asynchronous: true, inner: 5, every: 10, cuts: 10, dual: 0.1, decay: 0.03 };
const PERIOD: u16 = 10;
const INNER: u16 = 1;
const TERMS: u16 = 5;
const LOCAL: u16 = 5;

fn parse(text: &str) -> Result<Method, String> {
    const COUNT: &str = "a whole number from 1 to 65535";
    const SIZE: &str = "finite and at least 0";
    let count = |call: &mut Call, key, default: u16| call.number(key, default, COUNT, |n| n > 0);
    let terms =
        |call: &mut Call| call.number("terms", TERMS, "a whole number from 0 to 65535", |_| true);
    let refresh = |call: &mut Call| {
        call.optional("refresh", "a whole number above 0", |size: usize| size > 0)
    };
    let is_size = |size| (0.0..f64::INFINITY).contains(&size);
    let mut call = Call::parse(text)?;
    let method = match call.name() {
        "br-fedbi" => Method::SingleLoop(Estimator::Plain),
        "br-fedbim" => Method::SingleLoop(Estimator::Momentum),
        "br-fedbip" => Method::SingleLoop(Estimator::Page {
            refresh: refresh(&mut call)?,
            probability: call.optional("p", "above 0 and at most 1", |p| p > 0.0 && p <= 1.0)?,
        }),
        name @ ("bilantine" | "fednest") => Method::SubLoop(Loops {
            local: (name == "fednest").then(|| count(&mut call, "local", LOCAL)).transpose()?,
            inner: count(&mut call, "inner", INNER)?,
            terms: terms(&mut call)?,
        }),
        name @ ("afbo" | "afl") => Method::Anarchic(Anarchic {
            shares_series: name == "afbo",
            inner: count(&mut call, "inner", INNER)?,
            terms: terms(&mut call)?,
            local: count(&mut call, "local", 1)?,
            step: call.number("step", 0.0, SIZE, is_size)?,
        }),
        name @ ("adbo" | "sdbo") => Method::Planes(Planes {
            is_asynchronous: name == "adbo",
            inner: count(&mut call, "inner", PLANES.inner)?,
            every: count(&mut call, "every", PLANES.every)?,
            cuts: count(&mut call, "cuts", PLANES.cuts)?,
            dual: call.number("dual", PLANES.dual, SIZE, is_size)?,
            decay: call
                .number("decay", PLANES.decay, "from 0 to 1", |part| (0.0..=1.0).contains(&part))?,
        }),
        "prometheus" => Method::Prometheus(Prometheus {
            terms: terms(&mut call)?,
            period: count(&mut call, "period", PERIOD)?,
            refresh: refresh(&mut call)?,
        }),
        _ => return Err(call.unknown("solver", &KNOWN)),
    };
    call.finish().map(|()| method)
}

/// What the other byzopt crates ask about a solver, so that none of them tests its name.
#[doc(hidden)]
impl Solver {
    /// Every solver, each with its default parameters.
    pub fn all() -> impl Iterator<Item = Self> {
        KNOWN.into_iter().filter_map(|name| name.parse().ok())
    }

    /// The name, without the parameters.
    pub fn name(&self) -> &'static str {
        let text = self.to_string();
        KNOWN.into_iter().find(|&name| text.split('(').next() == Some(name)).unwrap_or_default()
    }

    /// Whether its paper compares it by time, so that an experiment gives it delays by default.
    pub fn is_timed(&self) -> bool {
        !matches!(self.0, Method::SingleLoop(_) | Method::SubLoop(_))
    }

    /// Whether it goes on with stale replies, so that the quorum and the outer staleness apply.
    pub fn is_asynchronous(&self) -> bool {
        matches!(self.0, Method::Anarchic(_) | Method::Planes(Planes { is_asynchronous: true, .. }))
    }

    /// Whether each client may have its own number of local steps, and the inner staleness applies.
    pub fn takes_client_steps(&self) -> bool {
        matches!(self.0, Method::Anarchic(_))
    }

    /// Whether z is an iterate like x and y, so that a schedule applies to its step too.
    pub fn is_single_loop(&self) -> bool {
        matches!(self.0, Method::SingleLoop(_))
    }

    /// The local steps that make up one step of x or y, if it takes such steps, as FedNest does.
    pub fn local_steps(&self) -> Option<u16> {
        if let Method::SubLoop(loops) = self.0 { loops.local } else { None }
    }

    /// PAGE's large batch b' beside a `batch` of b, if the solver uses PAGE.
    pub fn page_refresh(&self, batch: usize) -> Option<usize> {
        let Method::SingleLoop(Estimator::Page { refresh, .. }) = self.0 else { return None };
        Some(refresh.unwrap_or(batch.saturating_mul(4)))
    }
}

impl FromStr for Solver {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).map(Self).map_err(Error::Invalid)
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&match self.0 {
            Method::SingleLoop(Estimator::Plain) => "br-fedbi".into(),
            Method::SingleLoop(Estimator::Momentum) => "br-fedbim".into(),
            Method::SingleLoop(Estimator::Page { refresh, probability }) => format_call(
                "br-fedbip",
                &[
                    refresh.map(|size| format!("refresh={size}")),
                    probability.map(|p| format!("p={p}")),
                ],
            ),
            Method::SubLoop(Loops { inner, terms, local }) => format_call(
                if local.is_some() { "fednest" } else { "bilantine" },
                &[
                    argument("inner", inner, INNER),
                    argument("terms", terms, TERMS),
                    local.and_then(|local| argument("local", local, LOCAL)),
                ],
            ),
            Method::Anarchic(method) => format_call(
                if method.shares_series { "afbo" } else { "afl" },
                &[
                    argument("inner", method.inner, INNER),
                    argument("terms", method.terms, TERMS),
                    argument("local", method.local, 1),
                    argument("step", method.step, 0.0),
                ],
            ),
            Method::Planes(method) => format_call(
                if method.is_asynchronous { "adbo" } else { "sdbo" },
                &[
                    argument("inner", method.inner, PLANES.inner),
                    argument("every", method.every, PLANES.every),
                    argument("cuts", method.cuts, PLANES.cuts),
                    argument("dual", method.dual, PLANES.dual),
                    argument("decay", method.decay, PLANES.decay),
                ],
            ),
            Method::Prometheus(method) => format_call(
                "prometheus",
                &[
                    argument("terms", method.terms, TERMS),
                    argument("period", method.period, PERIOD),
                    method.refresh.map(|size| format!("refresh={size}")),
                ],
            ),
        })
    }
}
