//! One list of the `[sweep]` table.

use std::path::Path;

use toml::Value;

use super::keys::{self, Values};
use super::syntax::flatten;
use crate::experiment::grid::MOST_POINTS;

/// The list whose tables may set any keys, which then vary in step.
const TOGETHER: &str = "together";

pub struct Axis {
    pub name: String,
    /// What each item of the list sets.
    pub choices: Vec<Values>,
}

impl Axis {
    pub fn new(name: &str, list: Value, folder: &Path) -> Result<Self, String> {
        let group = if name == TOGETHER { "" } else { name };
        let items = match list {
            Value::Array(items) if !items.is_empty() => items,
            _ => return Err(format!("`sweep.{name}` must be a list with at least one value")),
        };
        if items.len() > MOST_POINTS {
            return Err(format!(
                "`sweep.{name}` has {} values; the limit is {MOST_POINTS}",
                items.len()
            ));
        }
        let mut choices = Vec::new();
        for item in items {
            if name == TOGETHER && item.as_table().is_none_or(toml::Table::is_empty) {
                return Err(format!("`sweep.{name}` must list tables, such as {{ clients = 10 }}"));
            }
            let written = item.to_string();
            let settings = flatten(group, item).into_iter();
            let choice = settings.map(|(key, value)| keys::check(&key, &value, folder));
            let choice = choice.collect::<Result<Values, _>>()?;
            if choices.contains(&choice) {
                return Err(format!("`sweep.{name}` lists {written} twice"));
            }
            choices.push(choice);
        }
        Ok(Self { name: name.into(), choices })
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        keys::names().filter(|key| self.choices.iter().any(|choice| choice.contains_key(key)))
    }

    /// Stops varying `key`. No choice is left if that was all that they set.
    pub fn release(&mut self, key: &str) {
        for mut choice in std::mem::take(&mut self.choices) {
            choice.remove(key);
            if !choice.is_empty() && !self.choices.contains(&choice) {
                self.choices.push(choice);
            }
        }
    }

    /// The list as TOML.
    pub fn list(&self) -> String {
        let prefix = format!("{}.", self.name);
        let item = |choice: &Values| match choice.get(self.name.as_str()) {
            Some(value) => value.to_string(),
            None => {
                let setting = |(key, value): (&&str, &Value)| {
                    format!("{} = {value}", key.strip_prefix(&prefix).unwrap_or(key))
                };
                format!("{{ {} }}", choice.iter().map(setting).collect::<Vec<_>>().join(", "))
            }
        };
        format!("[{}]", self.choices.iter().map(item).collect::<Vec<_>>().join(", "))
    }
}
