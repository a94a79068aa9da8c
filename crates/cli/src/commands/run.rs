//! `byzopt run`: one experiment.

use clap::Args;
use serde_json::json;

use super::experiment::Experiment;
use crate::error::Result;
use crate::experiment::{self, Config, Pace, Status, presets};
use crate::outcome::Outcome;
use crate::table::{Table, figure};
use crate::{console, progress};

#[derive(Args)]
#[command(after_help = super::examples(&["run digits --set rule=krum --out out/krum"])
    + "\n\n" + &presets::help())]
pub struct Run {
    #[command(flatten)]
    experiment: Experiment,
}

impl Run {
    pub fn run(self) -> Result<Outcome> {
        let (draft, mut library) = self.experiment.open()?;
        if !draft.axes.is_empty() {
            console::note("`run` leaves the [sweep] table aside; `byzopt sweep` runs its grid");
        }
        let config = Config::resolve(&draft.values, &mut library)?.for_folder(&self.experiment.out);
        if experiment::RUN.stored(&self.experiment.out).is_none() {
            config.require_startable()?;
        }
        config.warnings(&draft.values).iter().for_each(console::warning);
        let (bar, pause) =
            (progress::rounds(config.whole("rounds")), self.experiment.checkpoint_every);
        let run =
            experiment::run(&config, &mut library, &self.experiment.out, &Pace { bar, pause })?;
        let last = run.last();
        if last.is_mostly_projected() {
            console::warning(format!(
                "the projection shortened z in {} of {} rounds, which biases the hypergradient; \
                 raise `radius` or lower `step.z`",
                last.projections, last.round
            ));
        }
        Ok(self.report(&run).failed_if(run.status != Status::Finished))
    }

    fn report(&self, run: &experiment::Run) -> Outcome {
        let (last, cause) = (run.last(), run.status.cause());
        let status = format!("{} {}", run.status, cause.unwrap_or_default());
        let mut table = Table::default();
        table.row(&[&"status", &status]).row(&[&"rounds", &last.round]);
        let scores = [
            ("test accuracy", last.test_accuracy.map(|percent| format!("{percent:.2}%"))),
            ("validation accuracy", last.validation_accuracy.map(|part| format!("{part:.2}%"))),
            ("hypergradient error", last.hypergradient_error.map(figure)),
            ("virtual time", last.virtual_time.map(figure)),
        ];
        for (name, score) in scores.iter().filter_map(|(name, score)| Some((name, score.as_ref()?)))
        {
            table.row(&[name, score]);
        }
        table
            .row(&[&"communications", &last.communications])
            .row(&[&"bytes", &last.bytes])
            .row(&[&"samples", &last.samples])
            .row(&[&"seconds a round", &figure(last.seconds_per_round())])
            .row(&[&"folder", &self.experiment.out.display()]);
        if run.config.get("cleaning.trusted").is_some() {
            table.row(&[&"weights", &self.experiment.out.join(experiment::WEIGHTS).display()]);
        }
        let json = json!({
            "status": run.status.to_string(),
            "cause": cause,
            "rounds": last.round,
            "test_accuracy": last.test_accuracy,
            "test_loss": last.test_loss,
            "validation_accuracy": last.validation_accuracy,
            "validation_loss": last.validation_loss,
            "hypergradient_error": last.hypergradient_error,
            "seconds_per_round": last.seconds_per_round(),
            "virtual_time": last.virtual_time,
            "communications": last.communications,
            "bytes": last.bytes,
            "samples": last.samples,
        });
        Outcome::new(table, json)
    }
}
