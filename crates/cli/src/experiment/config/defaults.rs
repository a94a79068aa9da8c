//! The default of every key, which depends on the task and the data.

use byzopt_tasks::{Dataset, Task};
use toml::Value;

use super::keys::{BY_OWNER, CLEANING, QUADRATIC, Values};
use super::{Config, linear};
use crate::error::Result;

/// The paper's 7 attackers among 25 clients.
const CLIENTS: i64 = 25;
const ATTACKERS: i64 = 7;
const EVALUATIONS: u64 = 20;
/// Those of a bare `fednest`.
const LOCAL_STEPS: u64 = 5;
/// A small table is dealt to so few clients that each gets this many rows.
const ROWS_A_CLIENT: usize = 10;

pub(super) struct Tuning {
    pub rounds: i64,
    pub momentum: f64,
    pub step: [f64; 3],
}

/// Takes from `given` the keys that apply, and adds the rest. `read` is called only for a
/// default that depends on the data.
pub fn fill(given: &Values, mut read: impl FnMut(&Config) -> Result<Dataset>) -> Result<Config> {
    let mut filler = Filler { given, config: Config(Values::new()) };
    filler.add("task", Task::default().to_string());
    if filler.config.text("task") == QUADRATIC {
        filler.add("batch", 1);
        filler.add("quadratic.dimension", 10);
        filler.add("quadratic.zeta_f", 1.0);
        filler.add("quadratic.zeta_g", 1.0);
        filler.add("quadratic.sigma", 0.0);
        filler.keep("quadratic.spread");
    } else {
        filler.add_learning(&mut read)?;
    }
    filler.add("solver", "br-fedbim");
    filler.add("attack", "none");
    // A robust rule would hold back the clients with the most wrong labels, whose messages stand out.
    let is_plain = filler.config.text("task") == CLEANING && filler.config.text("attack") == "none";
    filler.add("rule", if is_plain { "mean" } else { "nnm+cwtm" });
    filler.add("clients", CLIENTS);
    filler.add("byzantine", filler.config.whole("clients") as i64 * ATTACKERS / CLIENTS);
    filler.add("tolerated", filler.config.whole("byzantine") as i64);

    let is_settled = ["rounds", "step.x", "step.y", "step.z"].iter().all(|k| given.contains_key(k));
    let Tuning { rounds, momentum, step } = if linear::applies(&filler.config) {
        let rows =
            (!is_settled && linear::needs_data(&filler.config)).then(|| read(&filler.config));
        linear::tuning(&filler.config, rows.transpose()?.as_ref())
    } else {
        tuning(&filler.config)
    };
    filler.add("rounds", rounds);
    filler.add("momentum", momentum);
    for (key, size) in ["step.x", "step.y", "step.z"].into_iter().zip(step) {
        filler.add(key, size);
    }
    filler.add("schedule", "constant");
    filler.add("radius", 10.0);
    filler.add("evaluate_every", filler.config.whole("rounds").div_ceil(EVALUATIONS) as i64);
    filler.add("seed", 0);
    filler.keep("rule_seed");
    filler.add_timing();
    Ok(filler.config)
}

fn tuning(config: &Config) -> Tuning {
    let data = config.get("data").and_then(Value::as_str);
    let (rounds, momentum, [x, y, z]) = match (config.text("task"), data) {
        (QUADRATIC, _) => (300, 0.5, [0.1, 0.3, 0.3]),
        ("loss-tuning", Some("cifar10")) => (1000, 0.8, [0.05, 0.1, 0.02]),
        ("loss-tuning", _) => (300, 0.8, [0.05, 0.5, 0.05]),
        (_, Some("cifar10")) => (1000, 0.9, [0.2, 0.1, 0.02]),
        (_, Some("mnist" | "fashion-mnist")) => (200, 0.9, [0.5, 0.3, 0.02]),
        _ => (300, 0.9, [0.5, 0.3, 0.02]),
    };
    // FedNest takes several steps a round, and at the full size its features then grow until the
    // Neumann series diverges.
    let local = config.solver_argument("fednest", "local", LOCAL_STEPS);
    let local = local.filter(|_| config.text("task") == "hyper-representation").unwrap_or(1) as f64;
    Tuning { rounds, momentum, step: [x / local, y / local, z] }
}

struct Filler<'a> {
    given: &'a Values,
    config: Config,
}

impl Filler<'_> {
    /// The first default for a key wins.
    fn add(&mut self, key: &'static str, default: impl Into<Value>) {
        self.keep(key);
        self.config.0.entry(key).or_insert_with(|| default.into());
    }

    /// For a key that may stay unset.
    fn keep(&mut self, key: &'static str) {
        self.config.0.extend(self.given.get(key).map(|value| (key, value.clone())));
    }

    fn add_timing(&mut self) {
        for (key, default) in super::timing::defaults(&self.config, self.given) {
            match default {
                Some(default) => self.add(key, default),
                None => self.keep(key),
            }
        }
    }

    fn add_learning(&mut self, mut read: impl FnMut(&Config) -> Result<Dataset>) -> Result<()> {
        let task: Task = self.config.parsed("task");
        self.add("data", "digits");
        if self.config.table().is_some() {
            super::keys::members("table").into_iter().for_each(|key| self.keep(key));
            if !(self.given.contains_key("split") && self.given.contains_key("clients")) {
                self.add_clients_of(&read(&self.config)?);
            }
        }
        self.add("split", if task == Task::LossTuning { "long-tail" } else { "iid" });
        if task == Task::HyperCleaning {
            // A user's own labels are the ones to clean, and none of them is known to be right.
            let is_published = self.config.table().is_none();
            self.add("cleaning.corruption", if is_published { 0.5 } else { 0.0 });
            self.add("cleaning.trusted", is_published);
            self.keep(BY_OWNER);
            if !is_published
                && !linear::is_trusted(&self.config)
                && !self.given.contains_key("lambda")
            {
                self.add("lambda", linear::untrusted_lambda(&read(&self.config)?));
            }
        }
        match self.config.text("data") {
            _ if linear::applies(&self.config) => {}
            "digits" => {
                self.add("hidden", 32);
                self.add("batch", 16);
            }
            // Without a width, the network is the CNN.
            "cifar10" => self.keep("hidden"),
            _ => self.add("hidden", 200),
        }
        self.add("batch", 64);
        self.add("lambda", task.default_lambda());
        self.add("holdout", 0.0);
        Ok(())
    }

    fn add_clients_of(&mut self, table: &Dataset) {
        let named = table.clients().len();
        self.add("split", if named > 0 { "by-client" } else { "iid" });
        if named > 0 && self.config.text("split").ends_with("by-client") {
            self.add("clients", named as i64);
        }
        self.add("clients", ((table.labels().len() / ROWS_A_CLIENT) as i64).clamp(1, CLIENTS));
    }
}
