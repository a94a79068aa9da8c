//! The config of an experiment. A [`Draft`] holds what the user gave, and a [`Config`] every key
//! that one run needs.

mod axis;
mod defaults;
mod draft;
mod keys;
mod linear;
mod listing;
mod slip;
mod syntax;
mod timing;

use std::fmt::Debug;
use std::path::Path;
use std::str::FromStr;

use byzopt::grammar::Call;
use toml::Value;

pub use draft::Draft;
pub use keys::{BY_OWNER, CLEANING, QUADRATIC, Values, nearest};
pub use linear::is_trusted;
pub use listing::Listing;
pub use timing::share_time;

use super::{Library, RUN};
use crate::error::{Error, Result};

/// For starting a run. A stored one goes on whatever its length.
const MOST_ROUNDS: u64 = 100_000_000_000;

/// Every key that applies to the task, checked. The typed getters panic on any other key.
#[derive(Clone, Debug, PartialEq)]
pub struct Config(Values);

impl Config {
    pub fn resolve(given: &Values, library: &mut Library) -> Result<Self> {
        defaults::fill(given, |config| Ok(library.open(config)?.rows.clone()))
    }

    /// Adds the default that depends on the run's folder, `out`. Under attack, a robust rule leaves
    /// the weights of hyper-cleaning to their owners. But a run that was stored without that key
    /// began with the rule, and goes on with it.
    pub fn for_folder(mut self, out: &Path) -> Self {
        let is_needed = self.text("task") == CLEANING
            && self.attackers() > 0
            && self.text("rule") != "mean"
            && self.whole("clients") > 2 * self.whole("tolerated");
        let began = || RUN.stored(out).and_then(|(text, file)| Self::stored(&text, &file).ok());
        if is_needed && began().is_none_or(|began| began.get(BY_OWNER).is_some()) {
            self.0.entry(BY_OWNER).or_insert(true.into());
        }
        self
    }

    /// Refuses what is past the limits of a new run.
    pub fn require_startable(&self) -> Result<()> {
        match self.whole("rounds") {
            ..=MOST_ROUNDS => Ok(()),
            rounds => Err(Error::new(format!("`rounds` is {rounds}; the limit is {MOST_ROUNDS}"))),
        }
    }

    /// Reads a config that was stored resolved, and so needs no data.
    pub fn stored(text: &str, file: &Path) -> Result<Self> {
        let lacking = |_: &Self| {
            Err(Error::new("a key whose default depends on the data is missing").in_file(file))
        };
        defaults::fill(&Draft::parse(text, file)?.values, lacking)
    }

    /// The value of a dotted key, if it applies to this run.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// The value for a table's cell or a legend: without quotes, and empty where there is none.
    pub fn shown(&self, key: &str) -> String {
        self.get(key).map(plain).unwrap_or_default()
    }

    pub fn text(&self, key: &str) -> &str {
        self.0[key].as_str().expect("the key holds text")
    }

    pub fn whole(&self, key: &str) -> u64 {
        self.0[key].as_integer().expect("the key holds a whole number").unsigned_abs()
    }

    pub fn number(&self, key: &str) -> f64 {
        self.0[key].as_float().expect("the key holds a number")
    }

    pub fn parsed<T: FromStr<Err: Debug>>(&self, key: &str) -> T {
        self.text(key).parse().expect("the name was checked when it was read")
    }

    /// The number of clients that do attack.
    pub fn attackers(&self) -> u64 {
        if self.text("attack") == "none" { 0 } else { self.whole("byzantine") }
    }

    /// Whether each weight of hyper-cleaning is taken from its client, and not from the rule.
    pub fn is_by_owner(&self) -> bool {
        self.get(BY_OWNER).and_then(Value::as_bool) == Some(true)
    }

    /// The user's own table, if that is the data.
    pub fn table(&self) -> Option<&Path> {
        let data = self.get("data")?.as_str()?;
        (!keys::PUBLISHED.contains(&data)).then(|| Path::new(data))
    }

    pub fn listing(&self) -> Listing {
        Listing::of(&self.0)
    }

    /// What is allowed, but may not be what the user meant by `given`.
    pub fn warnings(&self, given: &Values) -> Vec<String> {
        let scope = match self.get("data") {
            Some(data) => format!("on {} with data = {data}", self.text("task")),
            None => "on the quadratic task".into(),
        };
        let idle = given.keys().filter(|key| self.get(key).is_none());
        let warning = |key: &&str| match timing::BY_SOLVER.contains(key) {
            true => format!("`{key}` has no effect on {}", self.text("solver")),
            false => format!("`{key}` has no effect {scope}"),
        };
        let mut warnings: Vec<_> = idle.map(warning).collect();
        if self.text("attack") != "none" && self.attackers() == 0 {
            warnings.push("`byzantine` is 0, so no client attacks".into());
        }
        let batch = self.whole("batch");
        let refresh = self.solver_argument("br-fedbip", "refresh", 4 * batch);
        if let Some(refresh) = refresh.filter(|&refresh| batch * batch >= refresh) {
            warnings.push(format!(
                "the rate of BR-FedBiP is proved for b < sqrt(b'), but b is {batch} and b' is \
                 {refresh}; `batch` and `br-fedbip(refresh=..)` set them"
            ));
        }
        warnings.extend(super::cleaning::warning(self));
        warnings
    }

    /// A count in the solver's parentheses, if the solver has this name.
    fn solver_argument(&self, name: &str, key: &'static str, default: u64) -> Option<u64> {
        let mut call = Call::parse(self.text("solver")).ok().filter(|call| call.name() == name)?;
        call.number(key, default, "a whole number", |_| true).ok()
    }
}

/// A value without the quotes of TOML.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
