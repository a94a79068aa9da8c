//! The points of a sweep.

use std::path::Path;

use toml::Value;

use super::Draft;
use super::config::{Values, plain, share_time};
use crate::error::{Error, Result};

pub const MOST_POINTS: usize = 10_000;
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
    let point = |index: usize| {
        let (mut values, mut rest) = (draft.values.clone(), index);
        for axis in draft.axes.iter().rev() {
            values.extend(axis.choices[rest % axis.choices.len()].clone());
            rest /= axis.choices.len();
        }
        // The number keeps the folders distinct and in order, whatever the words lose.
        let mut words = vec![format!("{:0width$}", index + 1)];
        words.extend(swept.iter().filter_map(|key| Some(word(key, values.get(key)?))));
        let name: String = words.join("_").chars().take(LONGEST_NAME).collect();
        Point { name: name.trim_end_matches('.').into(), values }
    };
    let mut points: Vec<Point> = (0..count).map(point).collect();
    share_time(points.iter_mut().map(|point| &mut point.values).collect());
    Ok(points)
}

/// `ipm-eta-11` or `seed-0`: nothing that a shell or a file system would mind.
fn word(key: &str, value: &Value) -> String {
    let text = match value.as_str() {
        Some(name) => Path::new(name).file_name().unwrap_or_default().to_string_lossy().into(),
        None => format!("{key}-{}", plain(value)),
    };
    let is_kept = |letter: char| letter.is_ascii_alphanumeric() || "+-._".contains(letter);
    let pieces = text.split(|letter| !is_kept(letter)).filter(|piece| !piece.is_empty());
    pieces.collect::<Vec<_>>().join("-")
}
