//! From the given keys to a config: which keys apply, and the default of each.

use std::path::Path;

use byzopt_fed::{Attack, Settings, Solver, Timing, Xyz};
use byzopt_proofs::instances::Heterogeneity;
use byzopt_tasks::{DataOptions, Dataset, Setup, Split, Task};

use super::draft::Draft;
use super::keys::*;
use super::names::{AnyTask, Data, Schedule};
use super::resolved::{Config, Learning, Problem, Quadratic, Source};
use super::tuning;
use super::values::{Held, Key, Values};
use crate::error::{Error, Result};

/// The paper's 7 attackers among 25 clients.
const USUAL_CLIENTS: usize = 25;
const USUAL_ATTACKERS: usize = 7;
const EVALUATIONS: u64 = 20;
/// A small table is dealt to so few clients that each gets this many rows.
const ROWS_A_CLIENT: usize = 10;
/// The median delay of a job, in a run that keeps a virtual time.
pub const USUAL_DELAY: f64 = 1.0;

/// Reads the data. It is called only for a default that depends on them.
type Read<'a> = &'a mut dyn FnMut(&Source) -> Result<Dataset>;

impl Config {
    /// Takes from `given` the keys that apply, and adds the rest.
    pub(crate) fn resolve(given: &Values, read: Read) -> Result<Self> {
        Resolver { given, read, used: Values::default() }.config()
    }

    /// Reads a config that was stored with all its keys, and so needs no data.
    #[doc(hidden)]
    pub fn stored(text: &str, file: &Path) -> Result<Self> {
        Self::resolve(&Draft::parse(text, file)?.values, &mut |_| {
            Err(Error::new("a key whose default depends on the data is missing").in_file(file))
        })
    }

    /// Whether `cleaning.by_owner` is unset where it should be on: under attack, a robust rule
    /// leaves the weights of hyper-cleaning to their owners.
    pub(crate) fn needs_owners(&self) -> bool {
        let is_unset = self.is_cleaning() && self.values.get(BY_OWNER).is_none();
        let has_majority = self.clients > 2 * self.settings.tolerated;
        is_unset && self.attackers() > 0 && has_majority && self.rule.to_string() != "mean"
    }
}

struct Resolver<'a, 'b> {
    given: &'a Values,
    read: Read<'b>,
    /// The keys that were asked for, which are those that apply.
    used: Values,
}

impl Resolver<'_, '_> {
    fn take<T: Held>(&mut self, key: &Key<T>, default: T) -> T {
        let value = self.given.get(key).unwrap_or(default);
        self.used.set(key, value.clone());
        value
    }

    /// For a key that may stay unset.
    fn optional<T: Held>(&mut self, key: &Key<T>) -> Option<T> {
        self.given.get(key).map(|value| self.take(key, value))
    }

    /// For a field of a library's settings, which already holds the default.
    fn fill<T: Held>(&mut self, key: &Key<T>, field: &mut T) {
        *field = self.take(key, field.clone());
    }

    fn has(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.given.toml(key).is_some())
    }

    fn config(mut self) -> Result<Config> {
        let task = self.take(TASK, AnyTask::Learning(Task::default()));
        let (clients, problem) = match task {
            AnyTask::Learning(task) => self.learning(task)?,
            AnyTask::Quadratic => (self.take(CLIENTS, USUAL_CLIENTS), self.quadratic()),
        };
        let attack = self.take(ATTACK, Attack::default());
        // A robust rule would hold back the clients with the most wrong labels, whose messages stand out.
        let is_plain =
            task == AnyTask::Learning(Task::HyperCleaning) && attack == Attack::default();
        let rule = self.take(RULE, if is_plain { "mean" } else { "nnm+cwtm" }.parse()?);
        let byzantine = self.take(BYZANTINE, clients * USUAL_ATTACKERS / USUAL_CLIENTS);

        let solver = self.take(SOLVER, "br-fedbim".parse()?);
        let mut settings = Settings::new(solver, Xyz::all(0.0));
        settings.tolerated = self.take(TOLERATED, byzantine);
        settings.batch = self.take(BATCH, tuning::batch(&problem).unwrap_or(settings.batch));
        settings.radius = self.take(RADIUS, 10.0);
        self.fill(SEED, &mut settings.seed);
        settings.rule_seed = self.optional(RULE_SEED);
        let is_timed = self.timing(solver, clients, &mut settings.timing);

        let is_tuned = self.has(&[ROUNDS.name, STEP_X.name, STEP_Y.name, STEP_Z.name]);
        let source = tuning::needed_data(&problem).filter(|_| !is_tuned);
        let data = source.map(&mut self.read).transpose()?;
        let (rounds, momentum, [x, y, z]) = tuning::tuned(&problem, &settings, data.as_ref());
        settings.momentum = Xyz::all(self.take(MOMENTUM, momentum));
        settings.step =
            Xyz { x: self.take(STEP_X, x), y: self.take(STEP_Y, y), z: self.take(STEP_Z, z) };
        let rounds = self.take(ROUNDS, rounds);
        Ok(Config {
            schedule: self.take(SCHEDULE, Schedule::Constant),
            evaluate_every: self.take(EVALUATE_EVERY, rounds.div_ceil(EVALUATIONS)),
            values: self.used,
            problem,
            settings,
            rule,
            attack,
            clients,
            byzantine,
            rounds,
            is_timed,
        })
    }

    fn quadratic(&mut self) -> Problem {
        Problem::Quadratic(Quadratic {
            dimension: self.take(DIMENSION, 10),
            heterogeneity: Heterogeneity::new(self.take(ZETA_F, 1.0), self.take(ZETA_G, 1.0)),
            sigma: self.take(SIGMA, 0.0),
            spread: self.optional(SPREAD).unwrap_or(0.0),
        })
    }

    /// Also gives the number of clients, whose default depends on the data.
    fn learning(&mut self, task: Task) -> Result<(usize, Problem)> {
        let (source, mut setup) = (self.source(), Setup::new(task, USUAL_CLIENTS));
        let is_table = source.data.table().is_some();
        if is_table && !self.has(&[SPLIT.name, CLIENTS.name]) {
            let table = (self.read)(&source)?;
            (setup.split, setup.clients) = dealing(&table, self.given.get(SPLIT))?;
        } else if task == Task::LossTuning {
            setup.split = "long-tail".parse()?;
        }
        self.fill(SPLIT, &mut setup.split);
        self.fill(CLIENTS, &mut setup.clients);
        self.fill(HOLDOUT, &mut setup.holdout);
        self.fill(SEED, &mut setup.seed);
        if !task.is_linear() {
            let usual = Setup::default_hidden(source.data.name_or_path());
            setup.hidden = self.given.get(HIDDEN).or(usual).map(|width| self.take(HIDDEN, width));
        }
        let (mut lambda, mut by_owner) = (task.default_lambda(), false);
        if task == Task::HyperCleaning {
            // A user's own labels are the ones to clean, and none of them is known to be right.
            setup.corruption = self.take(CORRUPTION, if is_table { 0.0 } else { 0.5 });
            setup.trusted = self.take(TRUSTED, !is_table);
            by_owner = self.optional(BY_OWNER) == Some(true);
            if is_table && !setup.trusted && !self.has(&[LAMBDA.name]) {
                lambda = tuning::untrusted_lambda(&(self.read)(&source)?);
            }
        }
        setup.lambda = Some(self.take(LAMBDA, lambda));
        Ok((setup.clients, Problem::Learning(Learning { source, setup, by_owner })))
    }

    fn source(&mut self) -> Source {
        let (data, mut options) = (self.take(DATA, Data::Digits), DataOptions::default());
        if data.table().is_some() {
            options.label = self.optional(TABLE_LABEL);
            options.client = self.optional(TABLE_CLIENT);
            options.ignore = self.optional(TABLE_IGNORE).unwrap_or_default();
            options.header = self.optional(TABLE_HEADER);
            options.decimal_comma = self.optional(TABLE_DECIMAL_COMMA);
            options.fold = self.optional(TABLE_FOLD).unwrap_or(options.fold);
        }
        Source { data, options }
    }

    /// Returns whether the run keeps a virtual time. Any key of `delay` asks for one.
    fn timing(&mut self, solver: Solver, clients: usize, timing: &mut Timing) -> bool {
        let is_timed = solver.is_timed() || members("delay").iter().any(|key| self.has(&[key]));
        if is_timed {
            timing.median = self.take(DELAY_MEDIAN, USUAL_DELAY);
            self.fill(DELAY_SIGMA, &mut timing.sigma);
            self.fill(DELAY_COMPUTE, &mut timing.compute);
            self.fill(DELAY_STRAGGLERS, &mut timing.stragglers);
            self.fill(DELAY_SLOWDOWN, &mut timing.slowdown);
            self.fill(DELAY_INNER, &mut timing.inner);
        }
        // A solver that takes no key for a staleness uses nothing stale.
        let usual = [&mut timing.outer_staleness, &mut timing.inner_staleness].map(std::mem::take);
        if solver.is_asynchronous() {
            timing.outer_staleness = self.take(OUTER_STALENESS, usual[0]);
            timing.quorum = Some(self.take(QUORUM, timing.quorum(clients)));
        }
        if solver.takes_client_steps() {
            timing.inner_staleness = self.take(INNER_STALENESS, usual[1]);
            timing.local_steps = self.optional(LOCAL_STEPS).unwrap_or_default();
        }
        is_timed
    }
}

/// The split of a table, unless it is `given`, and the number of clients that suits it.
fn dealing(table: &Dataset, given: Option<Split>) -> Result<(Split, usize)> {
    let named = table.clients().len();
    let split = given.unwrap_or(if named > 0 { "by-client".parse()? } else { Split::default() });
    let by_size = (table.labels().len() / ROWS_A_CLIENT).clamp(1, USUAL_CLIENTS);
    Ok((split, if named > 0 && split.is_by_client() { named } else { by_size }))
}
