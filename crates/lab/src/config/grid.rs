//! The points of a sweep.

use std::path::Path;

use itertools::Itertools;

use super::axis::MOST_POINTS;
use super::defaults::USUAL_DELAY;
use super::draft::Draft;
use super::keys::Values;
use crate::error::{Error, Result};
use crate::text::file_word;

/// Leaves room for the rest of the path on Windows.
const LONGEST_NAME: usize = 100;

pub struct Point {
    /// The name of its folder. A sweep finds its runs again by it, so the form cannot change.
    pub name: String,
    pub values: Values,
}

/// Every combination of the lists' items. The last list varies fastest.
pub fn expand(draft: &Draft) -> Result<Vec<Point>> {
    if draft.axes.is_empty() {
        return Err(Error::new(
            "there is nothing to sweep: add a [sweep] table of lists, or --set 'sweep.seed=[0,1]'",
        ));
    }
    let count = draft.axes.iter().fold(1, |count, axis| axis.choices.len().saturating_mul(count));
    if count > MOST_POINTS {
        return Err(Error::new(format!("the grid has {count} points; the limit is {MOST_POINTS}")));
    }
    let (swept, width) = (draft.swept(), count.to_string().len());
    let point = |(index, choices): (usize, Vec<&Values>)| {
        let mut values = draft.values.clone();
        choices.into_iter().for_each(|choice| values.extend(choice));
        // The number keeps the folders distinct and in order, whatever the words lose.
        let mut words = vec![format!("{:0width$}", index + 1)];
        words.extend(swept.iter().filter_map(|key| word(key, &values)));
        let name: String = words.join("_").chars().take(LONGEST_NAME).collect();
        Point { name: name.trim_end_matches('.').into(), values }
    };
    let grid = draft.axes.iter().map(|axis| &axis.choices).multi_cartesian_product();
    let mut points = grid.enumerate().map(point).collect_vec();
    // If one solver keeps a virtual time by default, all do, so that they can be compared.
    if points.iter().filter_map(|point| point.values.solver.get()).any(|solver| solver.is_timed()) {
        for Point { values, .. } in &mut points {
            values.delay_median.or(USUAL_DELAY);
        }
    }
    Ok(points)
}

/// `ipm-eta-11` or `seed-0`: nothing that a shell or a file system would mind.
fn word(key: &str, values: &Values) -> Option<String> {
    let text = match values.toml(key)? {
        toml::Value::String(name) => {
            Path::new(&name).file_name().unwrap_or_default().display().to_string()
        }
        value => format!("{key}-{value}"),
    };
    Some(file_word(&text, "+-._"))
}
