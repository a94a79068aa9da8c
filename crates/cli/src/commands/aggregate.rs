//! `byzopt aggregate`: one robust aggregate of the clients' updates.

use std::path::{Path, PathBuf};

use byzopt::Real;
use byzopt_models::{Report, Table, Working};
use clap::Args;
use serde_json::{Value, json};

use super::caveat::caveat;
use super::input::{Aggregated, Input};
use crate::console::{self, count};
use crate::error::{Error, Result};
use crate::files::{self, Clients, Format, ModelFormat, Models, Stored, Updates, Values};
use crate::outcome::Outcome;
use crate::table::figure;

#[derive(Args)]
#[command(after_help = super::examples(&[
    "aggregate updates.csv --rule nnm+cwtm -f 2",
    "aggregate a.safetensors b.safetensors c.safetensors --rule cwtm -f 1 --out model.safetensors",
]))]
pub struct Aggregate {
    /// Write the aggregate instead of printing it: .npy or .csv, or from one file a client
    /// .safetensors, .npz or .npy
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

impl Aggregate {
    pub fn run(self) -> Result<Outcome> {
        if self.has_models()? {
            let (models, mut values) = self.input.read_models()?;
            return match values.is_double() {
                true => self.run_on_models(&models, values.table::<f64>().map_err(Error::new)?),
                false => self.run_on_models(&models, values.table::<f32>().map_err(Error::new)?),
            };
        }
        let Updates { values, clients } = self.input.read_rows()?;
        match &values {
            Values::Single(values) => self.run_on_rows(values, &clients),
            Values::Double(values) => self.run_on_rows(values, &clients),
        }
    }

    /// Whether each file is one client. It checks the output's name, so that a bad one fails before
    /// long work.
    fn has_models(&self) -> Result<bool> {
        let inputs = &self.input.files;
        let Some(out) = &self.out else { return Ok(inputs.len() > 1) };
        inputs.iter().try_for_each(|file| files::refuse_overwriting(file, out))?;
        // Rows have no names to write, so a lone file is a client if it and the output have them.
        let wants_names = ModelFormat::of(out).is_ok() && Format::of(out).is_err();
        if inputs.len() == 1 && !(wants_names && files::is_model(&inputs[0])) {
            return Ok(Format::of(out).map(|_| false)?);
        }
        ModelFormat::of(out)?;
        if inputs.len() == 1 {
            console::warning(format!(
                "{}: read as the only client's model; if it holds one row a client, let --out end \
                 in .npy or .csv",
                inputs[0].display()
            ));
        }
        Ok(true)
    }

    fn run_on_rows<T: Real + Stored>(&self, values: &[T], clients: &Clients) -> Result<Outcome> {
        let Aggregated { value, report, .. } = self.input.aggregate(values, clients)?;
        let report = Report::of_rows(&self.input.rule, &report);
        let mut json = self.summary(&report)?;
        let text = if let Some(out) = &self.out {
            files::write_vector(out, &value)?;
            self.wrote(&count(value.len(), "value"), out, &report)
        } else {
            json["value"] = value.iter().map(|value| value.widen()).collect();
            value.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(",")
        };
        Ok(Outcome::new(text, json))
    }

    fn run_on_models<T: Working>(&self, models: &Models, mut table: Table<T>) -> Result<Outcome> {
        let (row, report) = self.input.aggregate_models(models, &mut table)?;
        let (model, mut json) = (models.model(&table, &row)?, self.summary(&report)?);
        let text = if let Some(out) = &self.out {
            model.write(out)?;
            self.wrote(&model.size(), out, &report)
        } else {
            let tensors = model.json();
            // As JSON, a name cannot steer the terminal.
            let line = |(name, values)| format!("{} {values}\n", json!(name));
            let text = tensors.iter().map(line).collect();
            json["value"] = tensors.into();
            text
        };
        Ok(Outcome::new(text, json))
    }

    /// The report as JSON. It warns of each rule that has no κ for every call.
    fn summary(&self, report: &Report) -> Result<Value> {
        let (policy, n, f) = (self.input.policy()?, report.n, report.f);
        let caveats = report
            .parts
            .iter()
            .filter_map(|&(rule, guarantee)| caveat(&policy.rules()[rule], guarantee, n, f));
        caveats.for_each(console::warning);
        if report.parts.is_empty() {
            console::warning("the models have no floats, so no rule has run and there is no kappa");
        }
        let dropped = Vec::from_iter(report.faults.keys());
        let mut json =
            json!({ "n": n, "f": f, "kappa": report.guarantee.kappa(), "dropped": dropped });
        if !report.repaired.is_empty() {
            json["repaired"] = json!(report.repaired);
        }
        Ok(json)
    }

    fn wrote(&self, size: &str, out: &Path, report: &Report) -> String {
        let (rule, n, f, kappa) = (&self.input.rule, report.n, report.f, report.guarantee.kappa());
        let bound = kappa.map_or("no kappa".into(), |kappa| format!("kappa={}", figure(kappa)));
        format!("wrote {size} to {} ({rule}, n={n}, f={f}, {bound})", out.display())
    }
}
