//! The typed description of one run.

use std::f64::consts::PI;
use std::fmt;

use byzopt::RuleSpec;
use byzopt_fed::{Attack, Settings, Solver, Xyz};
use byzopt_proofs::instances::Heterogeneity;
use byzopt_tasks::{DataOptions, Setup, Task};

use super::listing::Listing;
use super::names::{Data, Schedule};
use super::values::Values;

/// The checked settings of one run, defaults included. It displays as the run's `config.toml`.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub(crate) problem: Problem,
    /// The solver, and how it runs. The steps are those before the schedule.
    pub(crate) settings: Settings,
    pub(crate) rule: RuleSpec,
    pub(crate) attack: Attack,
    pub(crate) clients: usize,
    pub(crate) byzantine: usize,
    pub(crate) rounds: u64,
    pub(crate) schedule: Schedule,
    pub(crate) evaluate_every: u64,
    /// Whether the run keeps a virtual time.
    pub(crate) is_timed: bool,
    /// The same by key, to store, to compare and to label plots with.
    pub(crate) values: Values,
}

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a run has only one")]
pub enum Problem {
    Learning(Learning),
    Quadratic(Quadratic),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Learning {
    pub source: Source,
    pub setup: Setup,
    /// Whether each weight of hyper-cleaning is taken from its client, and not from the rule.
    pub by_owner: bool,
}

/// Which data to read, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub data: Data,
    pub options: DataOptions,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quadratic {
    pub dimension: usize,
    pub heterogeneity: Heterogeneity,
    pub sigma: f64,
    pub spread: f64,
}

impl Config {
    /// The solver, with its parameters.
    pub fn solver(&self) -> Solver {
        self.settings.solver
    }

    /// The number of rounds after which the run is finished.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Whether the task is hyper-cleaning, which learns a weight for each row.
    #[doc(hidden)]
    pub fn is_cleaning(&self) -> bool {
        self.learning().is_some_and(|learning| learning.setup.task == Task::HyperCleaning)
    }

    pub(crate) fn learning(&self) -> Option<&Learning> {
        if let Problem::Learning(learning) = &self.problem { Some(learning) } else { None }
    }

    /// The number of clients that do attack.
    pub(crate) fn attackers(&self) -> usize {
        if self.attack == Attack::default() { 0 } else { self.byzantine }
    }

    /// The step sizes of a round, counted from 0.
    pub(crate) fn steps(&self, round: u64) -> Xyz<f64> {
        let Xyz { x, y, z } = self.settings.step;
        let factor = match self.schedule {
            Schedule::Constant => 1.0,
            Schedule::Cosine => (1.0 + (PI * round as f64 / self.rounds as f64).cos()) / 2.0,
        };
        // A sub-loop solver sums its series anew in each round, so a smaller step would only bias it.
        let z = if self.solver().is_single_loop() { factor * z } else { z };
        Xyz { x: factor * x, y: factor * y, z }
    }

    /// The label for a key's value, which is empty if the key does not apply.
    pub(crate) fn shown(&self, key: &str) -> String {
        self.values.shown(key).unwrap_or_default()
    }

    pub(crate) fn listing(&self) -> Listing {
        Listing::of(&self.values)
    }
}

impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listing().fmt(out)
    }
}
