//! A sweep's `summary.csv`: one line a grid point.

use std::path::Path;

use byzopt_formats::inert;
use itertools::chain;

use super::metrics::Metrics;
use super::results::Run;
use crate::config::Point;
use crate::error::Result;
use crate::text::write_csv;

/// A grid point with its run, or with the reason why it cannot run.
pub type Line = (Point, Result<Run, String>);

type Cell = fn(&Metrics) -> Option<f64>;

/// `last_round`, because `rounds` may be among the swept keys.
const MEASURED: [(&str, Cell); 11] = [
    ("last_round", |last| Some(last.round as f64)),
    ("test_accuracy", |last| last.test_accuracy),
    ("test_loss", |last| last.test_loss),
    ("validation_accuracy", |last| last.validation_accuracy),
    ("validation_loss", |last| last.validation_loss),
    ("hypergradient_error", |last| last.hypergradient_error),
    ("communications", |last| Some(last.communications as f64)),
    ("bytes", |last| Some(last.bytes as f64)),
    ("samples", |last| Some(last.samples as f64)),
    ("seconds_per_round", |last| Some(last.seconds_per_round())),
    ("virtual_time", |last| last.virtual_time),
];

pub fn write(path: &Path, swept: &[&str], lines: &[Line]) -> Result<()> {
    let measured = MEASURED.map(|(name, _)| name);
    let heading = [&["run"], swept, &["status"], &measured, &["reason"]].concat();
    let heading = heading.into_iter().map(String::from).collect();
    write_csv(path, chain([heading], lines.iter().map(|line| cells(line, swept))))
}

fn cells((point, run): &Line, swept: &[&str]) -> Vec<String> {
    let (status, last, reason) = match run {
        Ok(run) => (run.status.to_string(), run.metrics.last(), run.status.cause()),
        Err(reason) => ("skipped".into(), None, Some(reason.as_str())),
    };
    let setting = |key: &&str| {
        let resolved = run.as_ref().ok().and_then(|run| run.config.keys.shown(key));
        inert(&resolved.or(point.values.shown(key)).unwrap_or_default())
    };
    let measured = MEASURED.map(|(_, cell)| last.and_then(cell).map(number).unwrap_or_default());
    let reason = inert(reason.unwrap_or_default());
    chain!([point.name.clone()], swept.iter().map(setting), [status], measured, [reason]).collect()
}

/// Every digit, with an exponent where it is shorter, and counts without `.0`.
fn number(value: f64) -> String {
    let text = format!("{value:?}");
    text.strip_suffix(".0").unwrap_or(&text).into()
}
