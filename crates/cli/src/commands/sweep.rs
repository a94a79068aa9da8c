//! `byzopt sweep`: one run for each point of a grid.

use std::fmt::Display;

use clap::Args;
use serde_json::json;

use super::experiment::Experiment;
use crate::console::{self, count};
use crate::error::Result;
use crate::experiment::{self, Results, Run, presets};
use crate::outcome::Outcome;
use crate::table::{Table, figure};

#[derive(Args)]
#[command(after_help = super::examples(&["sweep digits --set 'sweep.rule=[krum,gm]' --out out/rules"])
    + "\n\n" + &presets::help())]
pub struct Sweep {
    #[command(flatten)]
    experiment: Experiment,
}

impl Sweep {
    pub fn run(self) -> Result<Outcome> {
        let (draft, mut library) = self.experiment.open()?;
        let Experiment { out, checkpoint_every, .. } = &self.experiment;
        let skipped = experiment::sweep(&draft, &mut library, out, *checkpoint_every)?;
        let Results { swept, runs } = experiment::load(out)?;

        let projected = runs.iter().filter(|run| run.last().is_mostly_projected());
        let projected: Vec<&str> = projected.map(|run| run.name.as_str()).collect();
        if !projected.is_empty() {
            console::warning(format!(
                "the projection shortened z in most rounds of {}, which biases the hypergradient; \
                 raise `radius` or lower `step.z`",
                console::list("run", &projected)
            ));
        }
        let diverged = runs.iter().filter(|run| run.status.cause().is_some()).count();
        let text = format!(
            "{}\n{}, of which {diverged} diverged; {skipped} skipped. The results are in {}",
            table(&swept, &runs),
            count(runs.len(), "run"),
            out.display()
        );
        Ok(Outcome::new(
            text,
            json!({ "runs": runs.len(), "skipped": skipped, "diverged": diverged }),
        ))
    }
}

fn table(swept: &[&str], runs: &[Run]) -> Table {
    let validates = runs.iter().any(|run| run.last().validation_accuracy.is_some());
    let mut heading: Vec<String> = swept.iter().map(ToString::to_string).collect();
    heading.extend(["status", "result"].map(String::from));
    heading.extend(validates.then(|| "validation".into()));
    let line = |run: &Run| {
        let (last, percent) = (run.last(), |part: f64| format!("{part:.2}%"));
        let error = || format!("error {}", figure(last.hypergradient_error));
        let shown = |key: &&str| run.config.shown(key).replace(char::is_control, " ");
        let mut cells: Vec<String> = swept.iter().map(shown).collect();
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
