//! The virtual time of a simulation.

use pyo3::prelude::*;

use crate::arguments::{Object, count, up_to, word};

/// The attributes of a `byzopt.Timing`.
#[derive(FromPyObject)]
pub(crate) struct Timing<'py> {
    median: f64,
    sigma: f64,
    compute: f64,
    stragglers: Object<'py>,
    slowdown: f64,
    inner: bool,
    outer_staleness: Object<'py>,
    inner_staleness: Object<'py>,
    quorum: Option<Object<'py>>,
    local_steps: Vec<Object<'py>>,
}

impl Timing<'_> {
    pub(crate) fn read(&self) -> PyResult<byzopt_fed::Timing> {
        let mut timing = byzopt_fed::Timing::default();
        (timing.median, timing.sigma, timing.compute) = (self.median, self.sigma, self.compute);
        (timing.slowdown, timing.inner) = (self.slowdown, self.inner);
        timing.stragglers = count("stragglers", &self.stragglers)?;
        timing.outer_staleness = word("outer_staleness", &self.outer_staleness)?;
        timing.inner_staleness = word("inner_staleness", &self.inner_staleness)?;
        timing.quorum = self.quorum.as_ref().map(|quorum| count("quorum", quorum)).transpose()?;
        for steps in &self.local_steps {
            timing.local_steps.push(up_to(u16::MAX.into(), "each of local_steps", steps)? as u16);
        }
        Ok(timing)
    }
}
