//! A config as the user gave it: checked, but without defaults.

use std::path::Path;

use toml::Value;

use super::axis::Axis;
use super::keys::{self, Values};
use super::listing::Listing;
use super::syntax::{self, Entry};
use crate::console::quote;
use crate::error::{Error, Result};
use crate::experiment::presets;
use crate::files;

#[derive(Default)]
pub struct Draft {
    pub values: Values,
    pub axes: Vec<Axis>,
}

impl Draft {
    /// Reads a preset or a file.
    pub fn open(source: &Path) -> Result<Self> {
        match presets::find(source)? {
            Some(text) => Self::parse(text, source),
            None => Self::parse(&files::read_config(source)?, source),
        }
    }

    /// `file` is where `text` comes from.
    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let (mut draft, mut seen) = (Self::default(), Vec::new());
        let folder = file.parent().unwrap_or(file);
        for Entry { key, value, line } in syntax::entries(text).map_err(|e| e.in_file(file))? {
            let placed = |cause| Error::new(cause).in_file(file).at_line(line);
            // TOML itself lets `step.x` and `"step.x"` stand side by side.
            if seen.contains(&key) {
                return Err(placed(format!("{} is given twice", quote(&key))));
            }
            draft.insert(&key, value, folder).map_err(placed)?;
            seen.push(key);
        }
        Ok(draft)
    }

    /// Applies one `KEY=VALUE`. A key that was swept is then fixed.
    pub fn set(&mut self, argument: &str) -> Result<()> {
        let placed = |cause| Error::new(format!("--set {}: {cause}", quote(argument)));
        let (key, text) =
            argument.split_once('=').ok_or_else(|| placed("write it as KEY=VALUE".into()))?;
        for (key, value) in syntax::flatten(key.trim(), syntax::loose_value(text)) {
            self.insert(&key, value, Path::new("")).map_err(placed)?;
            self.axes.iter_mut().for_each(|axis| axis.release(&key));
            self.axes.retain(|axis| !axis.choices.is_empty());
        }
        Ok(())
    }

    /// The keys that the sweep varies, the slowest first.
    pub fn swept(&self) -> Vec<&'static str> {
        self.axes.iter().flat_map(Axis::keys).collect()
    }

    pub fn listing(&self) -> Listing {
        let mut listing = Listing::of(&self.values);
        for axis in &self.axes {
            // Without quotes, a list for `step` and one for `step.x` could not stand in one file.
            let mark = if axis.name.contains('.') { "\"" } else { "" };
            listing.push(format!("sweep.{mark}{}{mark}", axis.name), axis.list());
        }
        listing
    }

    fn insert(
        &mut self,
        key: &str,
        value: Value,
        folder: &Path,
    ) -> std::result::Result<(), String> {
        if let Some(name) = key.strip_prefix("sweep.") {
            return self.vary(Axis::new(name, value, folder)?);
        }
        let is_group = key == "sweep" || !keys::members(key).is_empty();
        if is_group && value.is_table() {
            return Ok(());
        }
        if key == "sweep" {
            return Err("`sweep` must be a table of lists, such as `sweep.seed = [0, 1]`".into());
        }
        self.values.extend([keys::check(key, &value, folder)?]);
        Ok(())
    }

    fn vary(&mut self, axis: Axis) -> std::result::Result<(), String> {
        for other in self.axes.iter().filter(|other| other.name != axis.name) {
            if let Some(key) = other.keys().find(|key| axis.keys().any(|own| own == *key)) {
                let (first, second) = (&other.name, &axis.name);
                return Err(format!("both `sweep.{first}` and `sweep.{second}` vary `{key}`"));
            }
        }
        match self.axes.iter_mut().find(|other| other.name == axis.name) {
            Some(earlier) => *earlier = axis,
            None => self.axes.push(axis),
        }
        Ok(())
    }
}
