//! A config as lines of TOML, to store and to compare.

use std::fmt;

use indexmap::IndexMap;
use itertools::Itertools;

use super::keys::Values;

pub struct Listing(pub IndexMap<String, String>);

impl Listing {
    pub fn of(values: &Values) -> Self {
        Self(values.iter().map(|(key, value)| (key.into(), value.to_string())).collect())
    }

    /// What differs from the `stored` listing, if anything does.
    pub fn changes(&self, stored: &Self) -> Option<String> {
        let change = |key: &String| {
            let [was, now] =
                [stored, self].map(|own| own.0.get(key).map_or("not set", |text| text));
            (was != now).then(|| format!("`{key}` was {was} and is now {now}"))
        };
        let changes = stored.0.keys().chain(self.0.keys()).unique().filter_map(change).join("; ");
        if !changes.is_empty() {
            return Some(changes);
        }
        self.0
            .keys()
            .ne(stored.0.keys())
            .then(|| "the lists of [sweep] are in another order".into())
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(key, value)| writeln!(out, "{key} = {value}"))
    }
}
