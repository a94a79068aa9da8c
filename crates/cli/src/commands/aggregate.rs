//! `byzopt aggregate`: one robust aggregate of the clients' updates.

use std::path::{Path, PathBuf};

use byzopt::Real;
use clap::Args;
use serde_json::json;

use super::caveat::caveat;
use super::input::{Aggregated, Input};
use crate::console::{self, count};
use crate::error::Result;
use crate::files::{self, Format, ModelFormat, Stored, Updates, Values};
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
        let updates = self.read()?;
        match &updates.values {
            Values::Single(values) => self.run_on(values, &updates),
            Values::Double(values) => self.run_on(values, &updates),
        }
    }

    /// Checks the output's name first, so that a bad one fails before long work.
    fn read(&self) -> Result<Updates> {
        let (Some(out), inputs) = (&self.out, &self.input.files) else { return self.input.read() };
        inputs.iter().try_for_each(|file| files::refuse_overwriting(file, out))?;
        // Rows have no names to write, so a lone file is a client if it and the output have them.
        let wants_names = ModelFormat::of(out).is_ok() && Format::of(out).is_err();
        if inputs.len() == 1 && !(wants_names && files::is_model(&inputs[0])) {
            return Format::of(out).and_then(|_| self.input.read());
        }
        ModelFormat::of(out)?;
        if inputs.len() == 1 {
            console::warning(format!(
                "{}: read as the only client's model; if it holds one row a client, let --out end \
                 in .npy or .csv",
                inputs[0].display()
            ));
        }
        self.input.read_models()
    }

    fn run_on<T: Real + Stored>(&self, values: &[T], updates: &Updates) -> Result<Outcome> {
        let Aggregated { value, report, .. } = self.input.aggregate(values, &updates.clients)?;
        let (rule, n, f, kappa) = (&self.input.rule, report.n, report.f, report.guarantee.kappa());
        caveat(rule, report.guarantee, n, f).inspect(|text| console::warning(text));

        let mut json = json!({ "n": n, "f": f, "kappa": kappa, "dropped": report.dropped });
        let wrote = |size: String, out: &Path| {
            let bound = kappa.map_or("no kappa".into(), |kappa| format!("kappa={}", figure(kappa)));
            format!("wrote {size} to {} ({rule}, n={n}, f={f}, {bound})", out.display())
        };
        let text = match (updates.rest.as_ref().map(|rest| rest.model(&value)), &self.out) {
            (Some(model), Some(out)) => model.write(out).map(|()| wrote(model.size(), out))?,
            (Some(model), None) => {
                let tensors = model.json();
                // As JSON, a name cannot steer the terminal.
                let line = |(name, values)| format!("{} {values}\n", json!(name));
                let text = tensors.iter().map(line).collect();
                json["value"] = tensors.into();
                text
            }
            (None, Some(out)) => {
                files::write_vector(out, &value)?;
                wrote(count(value.len(), "value"), out)
            }
            (None, None) => {
                json["value"] = value.iter().map(|value| value.widen()).collect();
                value.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(",")
            }
        };
        Ok(Outcome::new(text, json))
    }
}
