//! From TOML text and `--set` arguments to dotted keys with their values.

use byzopt_formats::wording::quote;
use itertools::Itertools;
use toml::de::DeTable;
use toml::{Table, Value};

use super::typo::explain;
use crate::error::{Error, Result};

/// Far more than exist. Placing and comparing them takes quadratic time.
const MOST_KEYS: usize = 1000;
/// Bounds the depth of a value that is not TOML.
const MOST_LISTS: usize = 100;

/// The settings of a document in its order, each with its line.
pub fn entries(text: &str) -> Result<Vec<(String, Value, usize)>> {
    let line_at = |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
    let refusal = |cause: toml::de::Error| {
        let line = line_at(cause.span().map_or(0, |span| span.start));
        let written = text.lines().nth(line - 1).unwrap_or_default();
        let cause = explain(written).unwrap_or(cause.message());
        Error::new(format!("{} is not valid TOML: {cause}", quote(written.trim()))).at_line(line)
    };
    let table: Table = text.parse().map_err(refusal)?;
    let mut places = Vec::new();
    locate("", DeTable::parse(text).map_err(refusal)?.get_ref(), &mut places);
    if places.len() > MOST_KEYS {
        return Err(Error::new(format!("it has {} keys; the limit is {MOST_KEYS}", places.len())));
    }
    let entry = |(key, value): (String, Value)| {
        let place = places.iter().rfind(|(name, _)| *name == key);
        (key, value, line_at(place.map_or(0, |(_, offset)| *offset)))
    };
    let settings = table.into_iter().flat_map(|(key, value)| flatten(&key, value));
    Ok(settings.map(entry).sorted_by_key(|(.., line)| *line).collect())
}

/// `step = { x = 1 }` gives `step.x`. An empty table stays, so that its name is checked too.
pub fn flatten(key: &str, value: Value) -> Vec<(String, Value)> {
    match value {
        Value::Table(table) if !table.is_empty() => {
            table.into_iter().flat_map(|(name, value)| flatten(&join(key, &name), value)).collect()
        }
        leaf => vec![(key.into(), leaf)],
    }
}

/// The value of a `--set`. Shells take quotes away, so what is not TOML is text, also in a list.
pub fn loose_value(text: &str) -> Value {
    let text = text.trim();
    if let Some(value) = text.parse::<Value>().ok().filter(|value| !value.is_datetime()) {
        return value;
    }
    let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let Some(list) = list.filter(|list| list.matches('[').count() < MOST_LISTS) else {
        return text.parse::<f64>().map_or_else(|_| text.into(), Value::from);
    };
    let mut depth = 0;
    let separates = |letter| {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        letter == ',' && depth == 0
    };
    Value::Array(list.split_terminator(separates).map(loose_value).collect())
}

fn locate(group: &str, table: &DeTable, places: &mut Vec<(String, usize)>) {
    for (name, value) in table {
        let key = join(group, name.get_ref());
        if let Some(inner) = value.get_ref().as_table() {
            locate(&key, inner, places);
        }
        places.push((key, name.span().start));
    }
}

fn join(group: &str, name: &str) -> String {
    if group.is_empty() { name.into() } else { format!("{group}.{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_the_loss_of_their_quotes() {
        let read = |text| loose_value(text).to_string();
        assert_eq!(read("rfa(steps=8)"), r#""rfa(steps=8)""#);
        assert_eq!(
            read("[krum, rfa(steps=8,nu=1), 'gm']"),
            r#"["krum", "rfa(steps=8,nu=1)", "gm"]"#
        );
        assert_eq!(read("[.5,1]"), "[0.5, 1]");
        assert_eq!(read("2024-01-02"), r#""2024-01-02""#);
    }
}
