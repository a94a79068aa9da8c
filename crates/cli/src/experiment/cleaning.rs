//! What only hyper-cleaning needs: its table of weights, and a warning about the rule.

use std::path::Path;

use byzopt::Rows;
use byzopt_tasks::{Dataset, Problem, Setup, Task, Weight};

use super::Config;
use super::config::{CLEANING, is_trusted};
use super::folder::WEIGHTS;
use crate::error::{Error, Result};
use crate::files::{inert, write_whole};

/// A larger federation is probed at this size, since a rule may cost n³ on n × n values.
const MOST_PROBED: usize = 100;

/// Writes to a folder what x and y say about the rows.
pub type Report<T> = Box<dyn Fn(&Path, &[T], &[T]) -> Result<()>>;

pub fn configure(config: &Config, setup: &mut Setup) {
    if setup.task == Task::HyperCleaning {
        setup.corruption = config.number("cleaning.corruption");
        setup.trusted = is_trusted(config);
    }
}

pub fn report(problem: &Problem, data: &Dataset, setup: &Setup) -> Option<Report<f32>> {
    if setup.task != Task::HyperCleaning {
        return None;
    }
    let (problem, data, setup) = (problem.clone(), data.clone(), setup.clone());
    Some(Box::new(move |folder, x, y| {
        let weights = problem.weights(x, y).map_err(Error::new)?;
        write(&folder.join(WEIGHTS), &weights, &data, &setup)
    }))
}

fn write(path: &Path, weights: &[Weight], data: &Dataset, setup: &Setup) -> Result<()> {
    let is_named = setup.split.to_string().ends_with("by-client");
    let class = |class: usize| inert(&data.classes()[class]);
    write_whole(path, |out| {
        let mut writer = csv::Writer::from_writer(out);
        let headings = ["row", "line", "client", "label", "weight", "predicted", "original_label"];
        let columns = headings.len() - usize::from(setup.corruption == 0.0);
        writer.write_record(&headings[..columns])?;
        for &Weight { row, client, label, predicted, weight, .. } in weights {
            let origin = data.origin(row).expect("the row is one of this data set");
            let cells = [
                origin.row.to_string(),
                origin.line.map(|line| line.to_string()).unwrap_or_default(),
                if is_named { inert(&data.clients()[client]) } else { client.to_string() },
                class(label),
                format!("{:?}", weight as f32),
                class(predicted),
                class(data.labels()[row] as usize),
            ];
            writer.write_record(&cells[..columns])?;
        }
        writer.flush()
    })
}

/// Only its owner sends anything but 0 for a weight. The rule is tried on such messages, so that
/// every rule and chain is judged by what it does.
pub fn warning(config: &Config) -> Option<String> {
    if config.text("task") != CLEANING {
        return None;
    }
    let [clients, tolerated] = ["clients", "tolerated"].map(|key| config.whole(key) as usize);
    let n = clients.min(MOST_PROBED);
    let f = (tolerated * n / clients).max(tolerated.min(1));
    let mut messages = vec![0.0; n * n];
    for client in 0..n {
        messages[client * n + client] = 1.0 + 0.1 * client as f64 / n as f64;
    }
    let rule = config.text("rule");
    let passed = byzopt::aggregate(&Rows::from_flat(&messages, n).ok()?, rule, f).ok()?;
    let effect = match passed.iter().filter(|value| value.abs() > 1e-6).count() {
        0 => "would freeze x, so that no weight is learnt",
        moved if 2 * moved < n => "would freeze most of x, and move only a few clients' weights",
        _ => return None,
    };
    Some(format!(
        "`{rule}` {effect}: in hyper-cleaning each entry of x belongs to one client, and all others \
         send 0 for it. `nnm+cwtm` lets the weights move"
    ))
}
