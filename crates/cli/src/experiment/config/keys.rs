//! The keys of a config, and the values that each takes.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{self, Path};
use std::str::FromStr;

use byzopt::RuleSpec;
use byzopt::grammar::Call;
use byzopt_fed::{Attack, Solver};
use byzopt_tasks::{Split, Task};
use toml::Value;

use crate::console::quote;

/// Checked values in their one spelling, so that equal settings compare equal.
pub type Values = BTreeMap<&'static str, Value>;

type Checked<T> = Result<T, String>;

pub const QUADRATIC: &str = "quadratic";
pub const CLEANING: &str = "hyper-cleaning";
pub const BY_OWNER: &str = "cleaning.by_owner";
pub const PUBLISHED: [&str; 5] = ["digits", "mnist", "fashion-mnist", "cifar10", "covtype"];
const LARGEST: i64 = i64::MAX;
/// The rules keep a table of n² distances.
const MOST_CLIENTS: i64 = 10_000;

enum Kind {
    /// Text, with the function that checks it and gives its usual spelling.
    Name(fn(&str) -> Checked<String>),
    Data,
    Whole(i64, i64),
    Number(&'static str, fn(f64) -> bool),
    /// One number of steps, or a list of them.
    Counts,
    Column,
    Columns,
    Switch,
}

const SIZE: Kind = Kind::Number("a number from 0 to 1e30", |size| (0.0..=1e30).contains(&size));
const PART: Kind = Kind::Number("at least 0 and below 1", |part| (0.0..1.0).contains(&part));

/// In the order in which a config is written.
const KEYS: &[(&str, Kind)] = &[
    ("task", Kind::Name(task)),
    ("data", Kind::Data),
    ("split", Kind::Name(spelled::<Split>)),
    ("solver", Kind::Name(spelled::<Solver>)),
    ("rule", Kind::Name(spelled::<RuleSpec>)),
    ("attack", Kind::Name(spelled::<Attack>)),
    ("clients", Kind::Whole(1, MOST_CLIENTS)),
    ("byzantine", Kind::Whole(0, MOST_CLIENTS)),
    ("tolerated", Kind::Whole(0, MOST_CLIENTS)),
    ("rounds", Kind::Whole(1, LARGEST)),
    ("batch", Kind::Whole(1, 1_000_000_000)),
    ("momentum", PART),
    ("step.x", SIZE),
    ("step.y", SIZE),
    ("step.z", SIZE),
    ("schedule", Kind::Name(|text| one_of(text, "schedule", &["constant", "cosine"]))),
    ("radius", Kind::Number("a number from 0, or inf", |radius| radius >= 0.0)),
    ("lambda", SIZE),
    ("hidden", Kind::Whole(1, 65_536)),
    ("holdout", PART),
    ("evaluate_every", Kind::Whole(1, LARGEST)),
    ("seed", Kind::Whole(0, LARGEST)),
    ("rule_seed", Kind::Whole(0, LARGEST)),
    ("table.label", Kind::Column),
    ("table.client", Kind::Column),
    ("table.ignore", Kind::Columns),
    ("table.header", Kind::Switch),
    ("table.decimal_comma", Kind::Switch),
    ("table.fold", Kind::Whole(0, 4)),
    ("cleaning.corruption", Kind::Number("from 0 to 1", |rate| (0.0..=1.0).contains(&rate))),
    ("cleaning.trusted", Kind::Switch),
    (BY_OWNER, Kind::Switch),
    ("quadratic.dimension", Kind::Whole(1, 1000)),
    ("quadratic.zeta_f", SIZE),
    ("quadratic.zeta_g", SIZE),
    ("quadratic.sigma", SIZE),
    ("quadratic.spread", PART),
    ("delay.median", SIZE),
    ("delay.sigma", Kind::Number("a number from 0 to 10", |sigma| (0.0..=10.0).contains(&sigma))),
    ("delay.compute", SIZE),
    ("delay.stragglers", Kind::Whole(0, MOST_CLIENTS)),
    ("delay.slowdown", SIZE),
    ("delay.inner", Kind::Switch),
    ("staleness.outer", Kind::Whole(0, LARGEST)),
    ("staleness.inner", Kind::Whole(0, LARGEST)),
    ("quorum", Kind::Whole(1, MOST_CLIENTS)),
    ("local_steps", Kind::Counts),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|(name, _)| *name)
}

/// The keys inside `group`, such as those of `step`.
pub fn members(group: &str) -> Vec<&'static str> {
    names().filter(|name| name.split_once('.').is_some_and(|(start, _)| start == group)).collect()
}

/// Checks one setting. The path of a table is looked for in `folder` first.
pub fn check(key: &str, value: &Value, folder: &Path) -> Checked<(&'static str, Value)> {
    let (name, kind) = KEYS.iter().find(|(name, _)| *name == key).ok_or_else(|| unknown(key))?;
    let refusal = |expected: &str| format!("`{key}` must be {expected}, not {}", shown(value));
    let text = || value.as_str().ok_or_else(|| refusal("text in quotes"));
    let named = |cause| format!("`{key}`: {cause}");
    let checked = match *kind {
        Kind::Name(spell) => spell(text()?).map_err(named)?.into(),
        Kind::Data => data(text()?, folder).map_err(named)?.into(),
        Kind::Whole(least, most) => {
            let end = if most == LARGEST { String::new() } else { format!(" to {most}") };
            let whole = whole(value).filter(|whole| (least..=most).contains(whole));
            whole.ok_or_else(|| refusal(&format!("a whole number from {least}{end}")))?.into()
        }
        Kind::Number(expected, valid) => {
            let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
            number.filter(|&number| valid(number)).ok_or_else(|| refusal(expected))?.into()
        }
        Kind::Counts => {
            let listed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let is_count = |count: &Value| matches!(count, Value::Integer(1..=65_535));
            if listed.is_empty() || !listed.iter().all(is_count) {
                return Err(format!(
                    "`{key}` must list whole numbers from 1 to 65535, not {}",
                    quote(&value.to_string())
                ));
            }
            listed.to_vec().into()
        }
        Kind::Column => column(value).ok_or_else(|| refusal("a column's name or number"))?,
        Kind::Columns => {
            let listed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let columns: Option<Vec<Value>> = listed.iter().map(column).collect();
            columns.ok_or_else(|| refusal("a list of columns' names or numbers"))?.into()
        }
        Kind::Switch => value.as_bool().ok_or_else(|| refusal("true or false"))?.into(),
    };
    Ok((name, checked))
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

/// R and MATLAB write a count as `200.0` or `1e3`. Past 2^53 a float may have been rounded.
fn whole(value: &Value) -> Option<i64> {
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() < 2_f64.powi(53);
    value.as_integer().or(value.as_float().filter(exact).map(|number| number as i64))
}

fn unknown(key: &str) -> String {
    let inside = members(key);
    if !inside.is_empty() {
        return format!("`{key}` must be a table; its keys are {}", inside.join(", "));
    }
    // Below a heading such as `[step]`, every later key falls into that table.
    if let Some((group, own)) = key.split_once('.').filter(|(_, own)| names().any(|n| n == *own)) {
        return format!("unknown key {}; put `{own}` above [{group}]", quote(key));
    }
    let groups = ["sweep"].into_iter().chain(names().filter_map(|n| Some(n.split_once('.')?.0)));
    format!("unknown key {}; did you mean `{}`?", quote(key), nearest(key, names().chain(groups)))
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => format!("the text {}", quote(text)),
        Value::Array(_) => "a list (lists go under [sweep])".into(),
        other => quote(&other.to_string()),
    }
}

fn spelled<T: FromStr<Err: Display> + Display>(text: &str) -> Checked<String> {
    text.parse::<T>().map(|parsed| parsed.to_string()).map_err(|cause| cause.to_string())
}

fn one_of(text: &str, kind: &str, known: &[&str]) -> Checked<String> {
    let call = Call::parse(text)?;
    if !known.contains(&call.name()) {
        return Err(call.unknown(kind, known));
    }
    call.finish().map(|()| call.name().into())
}

fn task(text: &str) -> Checked<String> {
    let known = ["hyper-representation", "loss-tuning", CLEANING, "regularization", QUADRATIC];
    spelled::<Task>(text).or_else(|_| one_of(text, "task", &known))
}

/// A table's path becomes absolute, so that a stored config works from any folder.
fn data(text: &str, folder: &Path) -> Checked<String> {
    if text.contains(char::is_control) && !folder.join(text).is_file() {
        return Err(format!(
            "{} holds a control character, as from \\n or \\t; put a Windows path in single quotes",
            quote(text)
        ));
    }
    let published = one_of(&text.to_lowercase().replace("-10", "10"), "data set", &PUBLISHED);
    let found = [folder.join(text), text.into()].into_iter().find(|path| path.is_file());
    if published.is_ok() || (found.is_none() && !text.contains(['.', '/', '\\'])) {
        return published.map_err(|hint| format!("{hint}, or the path of a CSV or .npz file"));
    }
    let path = found.map_or_else(|| path::absolute(folder.join(text)), |path| path.canonicalize());
    let path = path.map_err(|cause| format!("{}: {cause}", quote(text)))?.into_os_string();
    path.into_string().map_err(|path| format!("the path {} is not UTF-8", path.display()))
}

fn column(value: &Value) -> Option<Value> {
    match value {
        Value::String(_) => Some(value.clone()),
        Value::Integer(number @ 0..) => Some(number.to_string().into()),
        _ => None,
    }
}
