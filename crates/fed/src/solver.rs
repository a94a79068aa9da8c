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
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver(pub(crate) Method);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Method {
    SingleLoop(Estimator),
    SubLoop(Loops),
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

const KNOWN: [&str; 5] = ["br-fedbi", "br-fedbim", "br-fedbip", "bilantine", "fednest"];
const INNER: u16 = 1;
const TERMS: u16 = 5;
const LOCAL: u16 = 5;

fn parse(text: &str) -> Result<Method, String> {
    const COUNT: &str = "a whole number from 1 to 65535";
    let mut call = Call::parse(text)?;
    let method = match call.name() {
        "br-fedbi" => Method::SingleLoop(Estimator::Plain),
        "br-fedbim" => Method::SingleLoop(Estimator::Momentum),
        "br-fedbip" => Method::SingleLoop(Estimator::Page {
            refresh: call.optional("refresh", "a whole number above 0", |size| size > 0)?,
            probability: call.optional("p", "above 0 and at most 1", |p| p > 0.0 && p <= 1.0)?,
        }),
        name @ ("bilantine" | "fednest") => Method::SubLoop(Loops {
            local: (name == "fednest")
                .then(|| call.number("local", LOCAL, COUNT, |steps| steps > 0))
                .transpose()?,
            inner: call.number("inner", INNER, COUNT, |steps| steps > 0)?,
            terms: call.number("terms", TERMS, "a whole number from 0 to 65535", |_| true)?,
        }),
        _ => return Err(call.unknown("solver", &KNOWN)),
    };
    call.finish().map(|()| method)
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
        })
    }
}
