//! The keys of a config: the name of each, its type, and the values that it takes.

use std::path::Path;

use byzopt::RuleSpec;
use byzopt_fed::{Attack, Solver};
use byzopt_formats::wording::quote;
use byzopt_tasks::Split;
use toml::Value;

use super::check::{Checked, Given, LARGEST};
use super::names::{AnyTask, Choice, Data, Schedule};
use super::values::{Key, Values};

/// The rules keep a table of n² distances.
const MOST_CLIENTS: i64 = 10_000;

/// Each line gives a constant with the type of its value, the key's name, and the method of
/// [`Given`] that reads it.
macro_rules! keys {
    ($($key:ident: $type:ty = $name:literal, $read:ident $limits:tt;)*) => {
        $(pub const $key: &Key<$type> = &Key { name: $name, spell: |value| spell!($read, value) };)*

        /// In the order in which a config is written.
        pub const NAMES: &[&str] = &[$($name),*];

        /// Checks one setting and adds it to `values`. A table's path may be relative to `folder`.
        pub fn check(key: &str, value: &Value, folder: &Path, values: &mut Values) -> Checked<()> {
            let given = Given { key, value, folder };
            match key {
                $($name => given.$read $limits.map(|value| values.set($key, value)),)*
                _ => Err(unknown(key)),
            }
        }
    };
}

/// How a value is written as TOML, by the method that read it.
#[rustfmt::skip]
macro_rules! spell {
    (name, $value:ident) => { $value.to_string().into() };
    (choice, $value:ident) => { $value.name().into() };
    (data, $value:ident) => { $value.name_or_path().into() };
    (whole, $value:ident) => { (*$value as i64).into() };
    (counts, $value:ident) => { Vec::from_iter($value.iter().map(|&n| i64::from(n))).into() };
    ($other:ident, $value:ident) => { $value.to_owned().into() };
}

keys! {
    TASK: AnyTask = "task", choice();
    DATA: Data = "data", data();
    SPLIT: Split = "split", name();
    SOLVER: Solver = "solver", name();
    RULE: RuleSpec = "rule", name();
    ATTACK: Attack = "attack", name();
    CLIENTS: usize = "clients", whole(1, MOST_CLIENTS);
    BYZANTINE: usize = "byzantine", whole(0, MOST_CLIENTS);
    TOLERATED: usize = "tolerated", whole(0, MOST_CLIENTS);
    ROUNDS: u64 = "rounds", whole(1, LARGEST);
    BATCH: usize = "batch", whole(1, 1_000_000_000);
    MOMENTUM: f64 = "momentum", part();
    STEP_X: f64 = "step.x", size();
    STEP_Y: f64 = "step.y", size();
    STEP_Z: f64 = "step.z", size();
    SCHEDULE: Schedule = "schedule", choice();
    RADIUS: f64 = "radius", number("a number from 0, or inf", |radius| radius >= 0.0);
    LAMBDA: f64 = "lambda", size();
    HIDDEN: usize = "hidden", whole(1, 65_536);
    HOLDOUT: f64 = "holdout", part();
    EVALUATE_EVERY: u64 = "evaluate_every", whole(1, LARGEST);
    SEED: u64 = "seed", whole(0, LARGEST);
    RULE_SEED: u64 = "rule_seed", whole(0, LARGEST);
    TABLE_LABEL: String = "table.label", column();
    TABLE_CLIENT: String = "table.client", column();
    TABLE_IGNORE: Vec<String> = "table.ignore", columns();
    TABLE_HEADER: bool = "table.header", switch();
    TABLE_DECIMAL_COMMA: bool = "table.decimal_comma", switch();
    TABLE_FOLD: usize = "table.fold", whole(0, 4);
    CORRUPTION: f64 = "cleaning.corruption", number("from 0 to 1", |p| (0.0..=1.0).contains(&p));
    TRUSTED: bool = "cleaning.trusted", switch();
    BY_OWNER: bool = "cleaning.by_owner", switch();
    DIMENSION: usize = "quadratic.dimension", whole(1, 1000);
    ZETA_F: f64 = "quadratic.zeta_f", size();
    ZETA_G: f64 = "quadratic.zeta_g", size();
    SIGMA: f64 = "quadratic.sigma", size();
    SPREAD: f64 = "quadratic.spread", part();
    DELAY_MEDIAN: f64 = "delay.median", size();
    DELAY_SIGMA: f64 = "delay.sigma", number("a number from 0 to 10", |s| (0.0..=10.0).contains(&s));
    DELAY_COMPUTE: f64 = "delay.compute", size();
    DELAY_STRAGGLERS: usize = "delay.stragglers", whole(0, MOST_CLIENTS);
    DELAY_SLOWDOWN: f64 = "delay.slowdown", size();
    DELAY_INNER: bool = "delay.inner", switch();
    OUTER_STALENESS: u64 = "staleness.outer", whole(0, LARGEST);
    INNER_STALENESS: u64 = "staleness.inner", whole(0, LARGEST);
    QUORUM: usize = "quorum", whole(1, MOST_CLIENTS);
    LOCAL_STEPS: Vec<u16> = "local_steps", counts();
}

/// `step` for `step.x`.
pub fn group(key: &str) -> Option<&str> {
    Some(key.split_once('.')?.0)
}

/// The keys inside a group.
pub fn members(name: &str) -> Vec<&'static str> {
    NAMES.iter().copied().filter(|key| group(key) == Some(name)).collect()
}

/// The name that is fewest edits away. A name also counts without its group, as `sigma` does.
pub fn nearest<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> &'a str {
    let given = given.to_lowercase();
    let distance = |name: &&str| {
        let own = name.rsplit('.').next().filter(|own| *own == given);
        own.map_or_else(|| strsim::osa_distance(name, &given), |_| 0)
    };
    known.min_by_key(distance).unwrap_or_default()
}

fn unknown(key: &str) -> String {
    let (inside, names) = (members(key), NAMES.iter().copied());
    if !inside.is_empty() {
        return format!("`{key}` must be a table; its keys are {}", inside.join(", "));
    }
    // Below a heading such as `[step]`, every later key falls into that table.
    if let Some((group, own)) = key.split_once('.').filter(|(_, own)| NAMES.contains(own)) {
        return format!("unknown key {}; put `{own}` above [{group}]", quote(key));
    }
    let known = names.clone().chain(["sweep"]).chain(names.filter_map(group));
    format!("unknown key {}; did you mean `{}`?", quote(key), nearest(key, known))
}
