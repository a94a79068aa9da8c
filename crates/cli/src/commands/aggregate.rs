//! `byzopt aggregate`: one robust aggregate of a file's rows.

use std::path::PathBuf;

use byzopt::Real;
use clap::Args;
use serde_json::json;

use super::caveat::caveat;
use super::input::{Aggregated, Input};
use crate::console::{self, count};
use crate::error::Result;
use crate::files::{self, Clients, Format, Stored, Values};
use crate::outcome::Outcome;
use crate::table::figure;

#[derive(Args)]
pub struct Aggregate {
    /// Write the aggregate to this .npy or .csv file instead of printing it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

impl Aggregate {
    pub fn run(self) -> Result<Outcome> {
        if let Some(out) = &self.out {
            Format::of(out)?;
            files::refuse_overwriting(&self.input.file, out)?;
        }
        let updates = self.input.read()?;
        match &updates.values {
            Values::Single(values) => self.run_on(values, &updates.clients),
            Values::Double(values) => self.run_on(values, &updates.clients),
        }
    }

    fn run_on<T: Real + Stored>(&self, values: &[T], clients: &Clients) -> Result<Outcome> {
        let Aggregated { value, report, .. } = self.input.aggregate(values, clients)?;
        let (rule, n, f, kappa) = (&self.input.rule, report.n, report.f, report.guarantee.kappa());
        caveat(rule, report.guarantee, n, f).inspect(|text| console::warning(text));

        let mut json = json!({ "n": n, "f": f, "kappa": kappa, "dropped": report.dropped });
        let text = if let Some(out) = &self.out {
            files::write_vector(out, &value)?;
            let bound = kappa.map_or("no kappa".into(), |kappa| format!("kappa={}", figure(kappa)));
            let written = count(value.len(), "value");
            format!("wrote {written} to {} ({rule}, n={n}, f={f}, {bound})", out.display())
        } else {
            json["value"] = value.iter().map(|value| value.widen()).collect();
            value.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(",")
        };
        Ok(Outcome::new(text, json))
    }
}
