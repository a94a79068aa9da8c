//! The runs of a sweep, sorted by the ways in which they differ.

use std::collections::HashMap;
use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;

use super::cell::Cell;
use super::score::Score;
use crate::config::keys::{
    ATTACK, BATCH, BYZANTINE, CLIENTS, DATA, MOMENTUM, OUTER_STALENESS, ROUNDS, RULE, SEED, SOLVER,
    SPLIT, STEP_X, STEP_Y, STEP_Z, TASK,
};
use crate::experiment::{Results, Run};

/// Each of these has a dimension of its own. The first is the one most worth seeing side by side.
const LEADING: [&str; 4] = [SOLVER, RULE, ATTACK, BYZANTINE];
/// Their values are names, which need no key in a label.
const NAMED: [&str; 6] = [TASK, DATA, SPLIT, SOLVER, RULE, ATTACK];
/// A caption states these and the named keys, even if they were not swept.
const STATED: [&str; 3] = [CLIENTS, BYZANTINE, ROUNDS];
/// What is often chosen anew for each solver, rule or data set.
const TUNED: [&str; 7] = [ROUNDS, BATCH, MOMENTUM, STEP_X, STEP_Y, STEP_Z, OUTER_STALENESS];

pub struct Grid<'a> {
    pub score: Score,
    /// Each is a key that varies, followed by the keys that its value settles.
    pub dimensions: Vec<Vec<&'static str>>,
    /// The tuned keys that the other swept keys settle. Only the table lists them.
    pub tuned: Vec<&'static str>,
    /// In the order of the sweep; at least one.
    pub cells: Vec<Cell<'a>>,
    swept: &'a [&'static str],
}

impl<'a> Grid<'a> {
    /// The runs that are judged by `score`, if there are any.
    pub fn new(results: &'a Results, score: Score) -> Option<Self> {
        let runs: Vec<&Run> = results.runs.iter().filter(|run| Score::of(run) == score).collect();
        let (swept, tuned) = (&results.swept, tuned(&runs, &results.swept));
        let free: Vec<&str> = swept.iter().copied().filter(|key| !tuned.contains(key)).collect();
        let dimensions = dimensions(&runs, &free);
        let wording = |key: &&'static str| (*key, wording(&runs, key));
        let words: HashMap<_, _> = dimensions.iter().flatten().map(wording).collect();
        let labels = |run: &&Run| -> Vec<String> {
            let word = |key: &&str| words[*key][&run.config.shown(key)].clone();
            let label = |keys: &Vec<&str>| keys.iter().map(word).join(", ");
            dimensions.iter().map(label).collect()
        };
        let cells = group(runs, labels).into_iter().map(|(labels, runs)| Cell { labels, runs });
        let cells: Vec<Cell> = cells.collect();
        (!cells.is_empty()).then_some(Self { score, dimensions, tuned, cells, swept })
    }

    /// The dimension that `key` leads.
    pub fn dimension(&self, key: &str) -> Option<usize> {
        self.dimensions.iter().position(|keys| keys[0] == key)
    }

    pub fn dimensions_except(&self, taken: &[usize]) -> Vec<usize> {
        (0..self.dimensions.len()).filter(|index| !taken.contains(index)).collect()
    }

    /// The combinations of these dimensions that occur.
    pub fn labels(&self, dimensions: &[usize]) -> Vec<String> {
        self.cells.iter().map(|cell| cell.label(dimensions)).unique().collect()
    }

    /// The settings that all of `cells` share, and their seeds, for a caption.
    pub fn describe(&self, cells: &[&Cell]) -> String {
        let stated = [&NAMED[..], &STATED].concat();
        let more = self.swept.iter().filter(|key| !stated.contains(key) && **key != SEED);
        let shared = |key: &&str| {
            let value = cells[0].config().keys.toml(key)?;
            let is_shared =
                cells.iter().all(|cell| cell.config().keys.toml(key).as_ref() == Some(&value));
            is_shared.then(|| format!("{key} = {}", cells[0].config().shown(key)))
        };
        let mut parts: Vec<String> = stated.iter().chain(more).filter_map(shared).collect();
        parts.push(match cells.iter().map(|cell| cell.runs.len()).max() {
            Some(seeds @ 2..) => format!("the mean over {seeds} seeds"),
            _ => "one seed".into(),
        });
        format!("With {}.", parts.join(", "))
    }
}

/// Groups in the order in which they first occur.
pub fn group<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

fn combinations(runs: &[&Run], keys: &[&str]) -> usize {
    let values = |run: &&Run| keys.iter().map(|key| run.config.shown(key)).collect_vec();
    runs.iter().map(values).unique().count()
}

/// A step that is tuned for each solver and split must not scatter them over several figures.
fn tuned(runs: &[&Run], swept: &[&'static str]) -> Vec<&'static str> {
    let (mut tuned, others): (Vec<&str>, Vec<&str>) =
        swept.iter().filter(|key| **key != SEED).partition(|key| TUNED.contains(key));
    let count = |keys: &[&str]| combinations(runs, keys);
    tuned.retain(|&key| {
        count(&[key]) > 1 && count(&[&others[..], &[key]].concat()) == count(&others)
    });
    tuned
}

fn dimensions(runs: &[&Run], swept: &[&'static str]) -> Vec<Vec<&'static str>> {
    let combinations = |keys: &[&str]| combinations(runs, keys);
    let leading = LEADING.iter().filter(|key| swept.contains(key));
    let others = swept.iter().filter(|key| !LEADING.contains(key) && **key != SEED);
    let mut dimensions: Vec<Vec<&str>> = Vec::new();
    for &key in leading.chain(others).filter(|key| combinations(&[key]) > 1) {
        let settles =
            |keys: &&mut Vec<&str>| combinations(&[keys[0], key]) == combinations(&keys[..1]);
        match dimensions.iter_mut().find(settles) {
            Some(keys) if !LEADING.contains(&key) => keys.push(key),
            _ => dimensions.push(vec![key]),
        }
    }
    dimensions
}

/// A label for each value of `key`, without the folders or solver's arguments that tell no two apart.
/// Rules and attacks keep theirs: `rfa(start=mean)` must not pass for `rfa`.
fn wording(runs: &[&Run], key: &str) -> HashMap<String, String> {
    let values = runs.iter().map(|run| run.config.shown(key)).unique().collect_vec();
    let short = |value: &str| match value.rsplit_once('(') {
        _ if key == DATA => value.rsplit(['/', '\\']).next().unwrap_or(value).to_owned(),
        Some((name, _)) if key == SOLVER => name.to_owned(),
        _ => value.to_owned(),
    };
    let alike = values.iter().counts_by(|value| short(value));
    let label = |value: &String| {
        let name = if alike[&short(value)] == 1 { short(value) } else { value.clone() };
        match key {
            _ if name.is_empty() => format!("no {key}"),
            _ if NAMED.contains(&key) => name,
            BYZANTINE => format!("f = {name}"),
            CLIENTS => format!("n = {name}"),
            _ => format!("{key} = {name}"),
        }
    };
    values.iter().map(|value| (value.clone(), label(value))).collect()
}
