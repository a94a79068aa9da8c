//! The default rounds and steps of the two tasks with a linear classifier.

use byzopt_tasks::Dataset;
use toml::Value;

use super::defaults::Tuning;
use super::{CLEANING, Config};

pub fn applies(config: &Config) -> bool {
    [CLEANING, "regularization"].contains(&config.text("task"))
}

pub fn is_trusted(config: &Config) -> bool {
    config.get("cleaning.trusted").and_then(Value::as_bool) == Some(true)
}

/// Where each row validates itself, a model that can learn it by heart would vouch for any label.
pub fn untrusted_lambda(table: &Dataset) -> f64 {
    rounded((table.features() as f64 / table.labels().len() as f64).clamp(1e-3, 3.0))
}

/// Covertype may be a sample of any size.
pub fn needs_data(config: &Config) -> bool {
    config.table().is_some() || config.text("task") == CLEANING && config.text("data") == "covtype"
}

/// `data` is there if the defaults need it and any of them is used.
pub fn tuning(config: &Config, data: Option<&Dataset>) -> Tuning {
    let (rows, features) = match (data, config.text("data")) {
        (Some(data), _) => (data.labels().len(), data.features()),
        (_, "digits") => (1438, 64),
        (_, "covtype") => (464_810, 54),
        (_, "cifar10") => (50_000, 3072),
        _ => (60_000, 784),
    };
    // The curvature of the loss grows with the number of standardised features.
    let y = (80.0 / features as f64).min(0.3);
    let z = (16.0 / features as f64).min(0.1);
    let (rounds, x) = if config.text("task") == CLEANING {
        let weighed = if is_trusted(config) { rows / 2 } else { rows } as f64;
        // A weight moves only when its row is drawn, and its gradient shrinks as 1/rows.
        let drawn = (config.whole("clients") * config.whole("batch")) as f64;
        ((15.0 * weighed / drawn).max(500.0), weighed / 30.0)
    } else {
        // A larger step can throw an exp(x) past what the step of y is stable for.
        (1000.0, 3.0)
    };
    Tuning { rounds: rounded(rounds) as i64, momentum: 0.5, step: [x, y, z].map(rounded) }
}

/// To two digits, so that a stored config is easy to read.
fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}
