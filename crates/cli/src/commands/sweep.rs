//! `byzopt sweep`: one run for each point of a grid.

use std::fmt::Display;

use byzopt_lab::internal::preset_list;
use byzopt_lab::{Results, Run};
use clap::Args;
use serde_json::json;

use super::arguments::{Experiment, examples};
use crate::console::count;
use crate::error::Result;
use crate::outcome::Outcome;
use crate::table::{Table, figure};

#[derive(Args)]
#[command(after_help = examples(&["sweep digits --set 'sweep.rule=[krum,gm]' --out out/rules"])
    + "\n\n" + &preset_list())]
pub struct Sweep {
    #[command(flatten)]
    experiment: Experiment,
}

impl Sweep {
    pub fn run(self) -> Result<Outcome> {
        let out = &self.experiment.out;
        let sweep = self.experiment.lab().sweep(&self.experiment.draft()?, out)?;
        let (runs, skipped) = (&sweep.results.runs, sweep.skipped);
        let diverged = runs.iter().filter(|run| run.status.cause().is_some()).count();
        let text = format!(
            "{}\n{}, of which {diverged} diverged; {skipped} skipped. The results are in {}",
            table(&sweep.results),
            count(runs.len(), "run"),
            out.display()
        );
        let json = json!({ "runs": runs.len(), "skipped": skipped, "diverged": diverged });
        Ok(Outcome::new(text, json))
    }
}

fn table(results @ Results { swept, runs, .. }: &Results) -> Table {
    let validates = runs.iter().any(|run| run.last().validation_accuracy.is_some());
    let mut heading: Vec<String> = swept.iter().map(ToString::to_string).collect();
    heading.extend(["status", "result"].map(String::from));
    heading.extend(validates.then(|| "validation".into()));
    let line = |run: &Run| {
        let (last, percent) = (run.last(), |part: f64| format!("{part:.2}%"));
        let error = || format!("error {}", figure(last.hypergradient_error));
        let shown = |value: &String| value.replace(char::is_control, " ");
        let mut cells: Vec<String> = results.swept_values(run).iter().map(shown).collect();
        cells.extend([run.status.to_string(), last.test_accuracy.map_or_else(error, percent)]);
        cells.extend(last.validation_accuracy.map(percent));
        cells
    };
    let mut table = Table::default();
    for cells in [heading].into_iter().chain(runs.iter().map(line)) {
        table.row(&cells.iter().map(|cell| cell as &dyn Display).collect::<Vec<_>>());
    }
    table
}
