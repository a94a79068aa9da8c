//! The runs of a sweep, sorted by the ways in which they differ.

use std::collections::HashMap;
use std::hash::Hash;

use super::cell::Cell;
use super::score::Score;
use crate::config::keys::*;
use crate::config::{Config, Key};
use crate::experiment::{Results, Run};

/// Each of these has a dimension of its own. The first is the one most worth seeing side by side.
const LEADING: [&str; 4] = [SOLVER.name, RULE.name, ATTACK.name, BYZANTINE.name];
/// Their values are names, which need no key in a label.
const NAMED: [&str; 6] = [TASK.name, DATA.name, SPLIT.name, SOLVER.name, RULE.name, ATTACK.name];
/// A caption states these and the named keys, even if they were not swept.
const STATED: [&str; 3] = [CLIENTS.name, BYZANTINE.name, ROUNDS.name];
/// What is often chosen anew for each solver, rule or data set.
const TUNED: [&str; 7] = [
    ROUNDS.name,
    BATCH.name,
    MOMENTUM.name,
    STEP_X.name,
    STEP_Y.name,
    STEP_Z.name,
    OUTER_STALENESS.name,
];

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
            let label = |keys: &Vec<&str>| keys.iter().map(word).collect::<Vec<_>>().join(", ");
            dimensions.iter().map(label).collect()
        };
        let cells = group(runs, labels).into_iter().map(|(labels, runs)| Cell { labels, runs });
        let cells: Vec<Cell> = cells.collect();
        (!cells.is_empty()).then_some(Self { score, dimensions, tuned, cells, swept })
    }

    /// The dimension that `key` leads.
    pub fn dimension<T>(&self, key: &Key<T>) -> Option<usize> {
        self.dimensions.iter().position(|keys| keys[0] == key.name)
    }

    pub fn dimensions_except(&self, taken: &[usize]) -> Vec<usize> {
        (0..self.dimensions.len()).filter(|index| !taken.contains(index)).collect()
    }

    /// The combinations of these dimensions that occur.
    pub fn labels(&self, dimensions: &[usize]) -> Vec<String> {
        let groups = group(&self.cells, |cell| cell.label(dimensions));
        groups.into_iter().map(|(label, _)| label).collect()
    }

    /// The settings that all of `cells` share, and their seeds, for a caption.
    pub fn describe(&self, cells: &[&Cell]) -> String {
        let stated = [&NAMED[..], &STATED].concat();
        let more = self.swept.iter().filter(|key| !stated.contains(key) && **key != SEED.name);
        let shared = |key: &&str| {
            let value = cells[0].config().values.toml(key)?;
            let is_shared = cells.iter().all(|cell| cell.config().values.toml(key) == Some(value));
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
pub fn group<T, K: Clone + Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}

fn combinations(runs: &[&Run], keys: &[&str]) -> usize {
    let values = |config: &Config| keys.iter().map(|key| config.shown(key)).collect::<Vec<_>>();
    group(runs, |run| values(&run.config)).len()
}

/// A step that is tuned for each solver and split must not scatter them over several figures.
fn tuned(runs: &[&Run], swept: &[&'static str]) -> Vec<&'static str> {
    let (mut tuned, others): (Vec<&str>, Vec<&str>) =
        swept.iter().filter(|key| **key != SEED.name).partition(|key| TUNED.contains(key));
    let count = |keys: &[&str]| combinations(runs, keys);
    tuned.retain(|&key| {
        count(&[key]) > 1 && count(&[&others[..], &[key]].concat()) == count(&others)
    });
    tuned
}

fn dimensions(runs: &[&Run], swept: &[&'static str]) -> Vec<Vec<&'static str>> {
    let combinations = |keys: &[&str]| combinations(runs, keys);
    let leading = LEADING.iter().filter(|key| swept.contains(key));
    let others = swept.iter().filter(|key| !LEADING.contains(key) && **key != SEED.name);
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
    let values: Vec<String> =
        group(runs, |run| run.config.shown(key)).into_iter().map(|(value, _)| value).collect();
    let short = |value: &str| match value.rsplit_once('(') {
        _ if key == DATA.name => value.rsplit(['/', '\\']).next().unwrap_or(value).to_owned(),
        Some((name, _)) if key == SOLVER.name => name.to_owned(),
        _ => value.to_owned(),
    };
    let alike = group(values, |value| short(value));
    let label = |name: &str| match key {
        _ if name.is_empty() => format!("no {key}"),
        _ if NAMED.contains(&key) => name.to_owned(),
        _ if key == BYZANTINE.name => format!("f = {name}"),
        _ if key == CLIENTS.name => format!("n = {name}"),
        _ => format!("{key} = {name}"),
    };
    let mut labels = HashMap::new();
    for (short, values) in &alike {
        for value in values {
            labels.insert(value.clone(), label(if values.len() == 1 { short } else { value }));
        }
    }
    labels
}
