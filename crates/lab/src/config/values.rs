//! Checked values by key. A key carries the type of its value.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use toml::Value;

/// What a key can hold.
pub trait Held: Any + Clone + Send + Sync {}
impl<T: Any + Clone + Send + Sync> Held for T {}

pub struct Key<T> {
    /// With its group, as in `step.x`.
    pub name: &'static str,
    /// Gives each value one spelling, so that equal settings compare equal.
    pub spell: fn(&T) -> Value,
}

#[derive(Clone, Debug)]
struct Setting {
    /// Of its key's type.
    typed: Arc<dyn Any + Send + Sync>,
    spelled: Value,
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.spelled == other.spelled
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(BTreeMap<&'static str, Setting>);

impl Values {
    pub fn get<T: Held>(&self, key: &Key<T>) -> Option<T> {
        self.0.get(key.name)?.typed.downcast_ref().cloned()
    }

    pub fn set<T: Held>(&mut self, key: &Key<T>, value: T) {
        self.0.insert(key.name, Setting { spelled: (key.spell)(&value), typed: Arc::new(value) });
    }

    /// Where both have a key, `other` wins.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// The keys in alphabetical order, with their values as TOML.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        self.0.iter().map(|(key, setting)| (*key, &setting.spelled))
    }

    /// For code that treats all keys alike, such as that of sweeps and their plots.
    pub fn toml(&self, key: &str) -> Option<&Value> {
        Some(&self.0.get(key)?.spelled)
    }

    /// The value for a table's cell or a legend, without the quotes of TOML.
    pub fn shown(&self, key: &str) -> Option<String> {
        self.toml(key).map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into))
    }
}
