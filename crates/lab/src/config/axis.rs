//! One list of the `[sweep]` table.

use std::path::Path;

use itertools::Itertools;
use toml::Value;

use super::check::Checked;
use super::keys::{NAMES, Values};
use super::syntax::flatten;

/// The limit for a grid, and so for each of its lists.
pub const MOST_POINTS: usize = 10_000;
/// The list whose tables may set any keys, which then vary in step.
const TOGETHER: &str = "together";

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    /// What each item of the list sets.
    pub choices: Vec<Values>,
}

impl Axis {
    pub fn new(name: &str, list: Value, folder: &Path) -> Checked<Self> {
        let group = if name == TOGETHER { "" } else { name };
        let items = match list {
            Value::Array(items) if !items.is_empty() => items,
            _ => return Err(format!("`sweep.{name}` must be a list with at least one value")),
        };
        if items.len() > MOST_POINTS {
            let count = items.len();
            return Err(format!("`sweep.{name}` has {count} values; the limit is {MOST_POINTS}"));
        }
        let mut choices = Vec::new();
        for item in items {
            if name == TOGETHER && item.as_table().is_none_or(toml::Table::is_empty) {
                return Err(format!("`sweep.{name}` must list tables, such as {{ clients = 10 }}"));
            }
            let (written, mut choice) = (item.to_string(), Values::default());
            for (key, value) in flatten(group, item) {
                choice.set(&key, &value, folder)?;
            }
            if choices.contains(&choice) {
                return Err(format!("`sweep.{name}` lists {written} twice"));
            }
            choices.push(choice);
        }
        Ok(Self { name: name.into(), choices })
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        let is_set = |key: &&str| self.choices.iter().any(|choice| choice.toml(key).is_some());
        NAMES.iter().copied().filter(is_set)
    }

    /// Stops varying `key`. No choice is left if that was all that they set.
    pub fn release(&mut self, key: &str) {
        for mut choice in std::mem::take(&mut self.choices) {
            choice.drop_given(|own| own == key);
            if choice != Values::default() && !self.choices.contains(&choice) {
                self.choices.push(choice);
            }
        }
    }

    /// The list as TOML.
    pub fn list(&self) -> String {
        let prefix = format!("{}.", self.name);
        let setting = |(key, value): (&str, Value)| {
            format!("{} = {value}", key.strip_prefix(&prefix).unwrap_or(key))
        };
        let item = |choice: &Values| match choice.toml(&self.name) {
            Some(value) => value.to_string(),
            None => format!(
                "{{ {} }}",
                choice.iter().sorted_by_key(|(key, _)| *key).map(setting).join(", ")
            ),
        };
        format!("[{}]", self.choices.iter().map(item).join(", "))
    }
}
