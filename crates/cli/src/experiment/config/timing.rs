//! The keys of virtual time, and the solvers that each applies to.

use byzopt::grammar::Call;
use byzopt_fed::Timing;
use toml::Value;

use super::Config;
use super::keys::{self, Values};

/// The solvers that are compared by time. Others have none unless a key of `delay` is given.
const TIMED: [&str; 5] = ["afbo", "afl", "adbo", "sdbo", "prometheus"];
const ASYNCHRONOUS: [&str; 3] = ["afbo", "afl", "adbo"];
const WITH_LOCAL_STEPS: [&str; 2] = ["afbo", "afl"];
const MEDIAN: (&str, f64) = ("delay.median", 1.0);

/// The keys that only some solvers use.
pub const BY_SOLVER: [&str; 4] = ["staleness.outer", "staleness.inner", "quorum", "local_steps"];

fn has_solver(values: &Values, names: &[&str]) -> bool {
    let call = values.get("solver").and_then(|solver| Call::parse(solver.as_str()?).ok());
    call.is_some_and(|call| names.contains(&call.name()))
}

/// The keys that apply to `config` with their defaults, where they have one.
pub fn defaults(config: &Config, given: &Values) -> Vec<(&'static str, Option<Value>)> {
    let (usual, mut defaults) = (Timing::default(), Vec::new());
    let mut add = |key, value: Value| defaults.push((key, Some(value)));
    let is_asked = keys::members("delay").iter().any(|key| given.contains_key(key));
    if is_asked || has_solver(&config.0, &TIMED) {
        add(MEDIAN.0, MEDIAN.1.into());
        add("delay.sigma", usual.sigma.into());
        add("delay.compute", usual.compute.into());
        add("delay.stragglers", (usual.stragglers as i64).into());
        add("delay.slowdown", usual.slowdown.into());
        add("delay.inner", usual.inner.into());
    }
    if has_solver(&config.0, &ASYNCHRONOUS) {
        add("staleness.outer", (usual.outer_staleness as i64).into());
        add("quorum", (config.whole("clients").div_ceil(2) as i64).into());
    }
    if has_solver(&config.0, &WITH_LOCAL_STEPS) {
        add("staleness.inner", (usual.inner_staleness as i64).into());
        defaults.push(("local_steps", None));
    }
    defaults
}

/// Gives all points of a sweep a virtual time if one has it by default, so that they compare.
pub fn share_time(points: Vec<&mut Values>) {
    if points.iter().any(|values| has_solver(values, &TIMED)) {
        for values in points {
            values.entry(MEDIAN.0).or_insert(MEDIAN.1.into());
        }
    }
}

impl Config {
    pub fn is_timed(&self) -> bool {
        self.get(MEDIAN.0).is_some()
    }

    pub fn timing(&self) -> Timing {
        let (mut timing, whole) = (Timing::default(), |key| self.get(key).map(|_| self.whole(key)));
        if self.is_timed() {
            [timing.median, timing.sigma, timing.compute, timing.slowdown] =
                [MEDIAN.0, "delay.sigma", "delay.compute", "delay.slowdown"]
                    .map(|key| self.number(key));
            timing.stragglers = self.whole("delay.stragglers") as usize;
            timing.inner = self.get("delay.inner") == Some(&true.into());
        }
        timing.outer_staleness = whole("staleness.outer").unwrap_or(0);
        timing.inner_staleness = whole("staleness.inner").unwrap_or(0);
        timing.quorum = whole("quorum").map(|quorum| quorum as usize);
        let counts = self.get("local_steps").and_then(Value::as_array).into_iter().flatten();
        timing.local_steps = counts.filter_map(|count| Some(count.as_integer()? as u16)).collect();
        timing
    }
}
