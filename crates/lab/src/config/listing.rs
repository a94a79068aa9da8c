//! A config as lines of TOML, to store and to compare.

use std::fmt;

use super::keys;
use super::values::Values;
use crate::error::{Error, Result};

#[derive(PartialEq)]
pub struct Listing(Vec<(String, String)>);

impl Listing {
    pub fn of(values: &Values) -> Self {
        let line = |key: &&str| Some((key.to_string(), values.toml(key)?.to_string()));
        Self(keys::NAMES.iter().filter_map(line).collect())
    }

    pub fn push(&mut self, key: String, value: String) {
        self.0.push((key, value));
    }

    /// Refuses to go on in a folder that was started with other settings.
    pub fn require_same(&self, stored: &Self) -> Result<()> {
        if self == stored {
            return Ok(());
        }
        let added = self.0.iter().filter(|(key, _)| stored.get(key).is_none());
        let change = |(key, _): &(String, String)| {
            let [was, now] = [stored, self].map(|listing| listing.get(key).unwrap_or("not set"));
            (was != now).then(|| format!("`{key}` was {was} and is now {now}"))
        };
        let mut changes: Vec<String> = stored.0.iter().chain(added).filter_map(change).collect();
        if changes.is_empty() {
            changes.push("the lists of [sweep] are in another order".into());
        }
        Err(Error::new(format!(
            "the folder was started with a different config: {}. Choose another --out",
            changes.join("; ")
        )))
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(key, value)| writeln!(out, "{key} = {value}"))
    }
}
