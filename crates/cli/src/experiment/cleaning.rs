//! What only hyper-cleaning needs: its table of weights, and a warning about the rule.

use std::path::Path;

use byzopt_fed::ownership_warning;
use byzopt_tasks::{Dataset, Problem, Setup, Task, Weight};

use super::Config;
use super::config::{BY_OWNER, CLEANING, is_trusted};
use super::folder::WEIGHTS;
use crate::error::{Error, Result};
use crate::files::{inert, write_whole};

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
    })?;
    Ok(())
}

/// If the rule aggregates the weights, and would freeze them or let attackers reverse them.
pub fn warning(config: &Config) -> Option<String> {
    if config.text("task") != CLEANING || config.is_by_owner() {
        return None;
    }
    let [clients, tolerated] = ["clients", "tolerated"].map(|key| config.whole(key) as usize);
    let (rule, attackers) = (config.parsed("rule"), config.attackers() as usize);
    let warning = ownership_warning(&rule, clients, tolerated, attackers)?;
    Some(format!("{warning}. `{BY_OWNER} = true` takes each weight from its own client"))
}
