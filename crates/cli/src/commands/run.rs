//! `byzopt run`: one experiment.

use byzopt_lab::Status;
use byzopt_lab::internal::{WEIGHTS, preset_list};
use clap::Args;
use serde_json::json;

use super::arguments::{Experiment, examples};
use crate::error::Result;
use crate::outcome::Outcome;
use crate::table::{Table, figure};

#[derive(Args)]
#[command(after_help = examples(&["run digits --set rule=krum --out out/krum"])
    + "\n\n" + &preset_list())]
pub struct Run {
    #[command(flatten)]
    experiment: Experiment,
}

impl Run {
    pub fn run(self) -> Result<Outcome> {
        let out = &self.experiment.out;
        let run = self.experiment.lab().run(&self.experiment.draft()?, out)?;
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
        for (name, score) in scores {
            if let Some(score) = score {
                table.row(&[&name, &score]);
            }
        }
        table
            .row(&[&"communications", &last.communications])
            .row(&[&"bytes", &last.bytes])
            .row(&[&"samples", &last.samples])
            .row(&[&"seconds a round", &figure(last.seconds_per_round())])
            .row(&[&"folder", &out.display()]);
        if run.config.is_cleaning() {
            table.row(&[&"weights", &out.join(WEIGHTS).display()]);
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
        Ok(Outcome::new(table, json).failed_if(run.status != Status::Finished))
    }
}
