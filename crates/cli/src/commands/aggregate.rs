//! `byzopt aggregate`: one robust aggregate of the clients' updates.

use std::fmt::Debug;
use std::path::PathBuf;

use byzopt_models::files::{self, Floats};
use clap::Args;
use serde_json::{Value, json};

use super::arguments::examples;
use super::caveat::caveat;
use super::input::{Input, with_remarks};
use crate::console;
use crate::outcome::{Outcome, Result};
use crate::table::figure;

#[derive(Args)]
#[command(after_help = examples(&[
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
        let (job, out) = (self.input.into_job(), self.out.as_deref());
        let (aggregate, report) = with_remarks(|remarks| job.aggregate(out, remarks))?;
        let (policy, n, f, kappa) = (job.policy()?, report.n, report.f, report.guarantee.kappa());
        for &(rule, guarantee) in &report.parts {
            caveat(&policy.rules()[rule], guarantee, n, f).inspect(|text| console::warning(text));
        }

        let dropped = Vec::from_iter(report.faults.keys());
        let mut json = json!({ "n": n, "f": f, "kappa": kappa, "dropped": dropped });
        if !report.repaired.is_empty() {
            json["repaired"] = json!(report.repaired);
        }
        let text;
        if let Some(out) = out {
            let (size, rule) = (aggregate.write(out)?, &job.rule);
            let bound = kappa.map_or("no kappa".into(), |kappa| format!("kappa={}", figure(kappa)));
            text = format!("wrote {size} to {} ({rule}, n={n}, f={f}, {bound})", out.display());
        } else {
            (text, json["value"]) = show(&aggregate);
        }
        Ok(Outcome::new(text, json))
    }
}

/// The values as text and as JSON.
fn show(aggregate: &files::Aggregate) -> (String, Value) {
    match aggregate {
        files::Aggregate::Row(Floats::Single(row)) => show_row(row),
        files::Aggregate::Row(Floats::Double(row)) => show_row(row),
        files::Aggregate::Model(model) => {
            let tensors = model.json();
            // As JSON, a name cannot steer the terminal.
            let line = |(name, values)| format!("{} {values}\n", json!(name));
            (tensors.iter().map(line).collect(), tensors.into())
        }
    }
}

fn show_row<T: Copy + Debug + Into<f64>>(row: &[T]) -> (String, Value) {
    let text = Vec::from_iter(row.iter().map(|value| format!("{value:?}"))).join(",");
    (text, row.iter().map(|&value| -> f64 { value.into() }).collect())
}
