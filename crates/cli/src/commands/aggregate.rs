//! `byzopt aggregate`: one robust aggregate of the clients' updates.

use std::fmt::Debug;
use std::path::PathBuf;

use byzopt_models::Explanation;
use byzopt_models::files::{self, Floats, Job};
use clap::Args;
use serde_json::{Value, json};

use super::arguments::examples;
use super::caveat::caveat;
use super::input::{Input, with_remarks};
use crate::outcome::{Outcome, Result};
use crate::table::{Table, figure};
use crate::{console, interrupt};

#[derive(Args)]
#[command(after_help = examples(&[
    "aggregate updates.csv --rule nnm+cwtm -f 2",
    "aggregate a.safetensors b.safetensors c.safetensors --rule cwtm -f 1 --out model.safetensors",
    "aggregate c0/ c1/ c2/ c3/ --rule nnm+cwtm -f 1 --base base/ --out merged/ --explain",
]))]
pub struct Aggregate {
    /// Write the aggregate instead of printing it: .npy or .csv, or from one model a client
    /// .safetensors, .npz, .npy or a folder
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,

    /// Also list each client's distance to the result and its share in it, the farthest first
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    input: Input,
}

impl Aggregate {
    pub fn run(self) -> Result<Outcome> {
        let (job, out) =
            (Job { explain: self.explain, ..self.input.into_job()? }, self.out.as_deref());
        let work = || with_remarks(&job, |remarks| job.aggregate(out, remarks));
        let is_merge = out.is_some() && job.paths.len() > 1;
        let (aggregate, report) =
            if is_merge { interrupt::cleanly(&job.progress, work)? } else { work() }?;
        let (policy, n, f, kappa) = (job.policy()?, report.n, report.f, report.guarantee.kappa());
        for &(rule, guarantee) in &report.parts {
            caveat(&policy.rules()[rule], guarantee, n, f).inspect(|text| console::warning(text));
        }

        let dropped = Vec::from_iter(report.faults.keys());
        let mut json = json!({ "n": n, "f": f, "kappa": kappa, "dropped": dropped });
        if !report.repaired.is_empty() {
            json["repaired"] = json!(report.repaired);
        }
        report.lost_energy.inspect(|&lost| json["lost_energy"] = json!(lost));
        let mut text;
        match aggregate {
            files::Aggregate::Written(size) => {
                let (out, rule) = (self.out.unwrap_or_default(), &job.rule);
                let bound =
                    kappa.map_or("no kappa".into(), |kappa| format!("kappa={}", figure(kappa)));
                let of = if job.lora && kappa.is_some() { " of the products" } else { "" };
                text = format!(
                    "wrote {size} to {} ({rule}, n={n}, f={f}, {bound}{of})",
                    out.display()
                );
            }
            files::Aggregate::Row(Floats::Single(row)) => (text, json["value"]) = show_row(&row),
            files::Aggregate::Row(Floats::Double(row)) => (text, json["value"]) = show_row(&row),
            files::Aggregate::Model(model) => {
                let tensors = model.json();
                // As JSON, a name cannot steer the terminal.
                text = tensors
                    .iter()
                    .map(|(name, values)| format!("{} {values}\n", json!(name)))
                    .collect();
                json["value"] = tensors.into();
            }
        }
        if let Some(explanation) = &report.explanation {
            (json["distances"], json["influence"]) =
                (json!(explanation.distances), json!(explanation.influence));
            text = format!("{}\n\n{}", text.trim_end(), ranking(explanation, &job.paths));
        }
        Ok(Outcome::new(text, json))
    }
}

/// The clients from the farthest to the nearest. Each has its path, if each has one of its own.
fn ranking(Explanation { distances, influence }: &Explanation, paths: &[PathBuf]) -> Table {
    let mut order = Vec::from_iter(0..distances.len());
    order.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));
    let has_paths = paths.len() == distances.len();
    let mut table = Table::default();
    table.row(&[&"client", &"distance", &"influence", if has_paths { &"path" } else { &"" }]);
    for client in order {
        let distance =
            Some(distances[client]).filter(|own| own.is_finite()).map_or("dropped".into(), figure);
        let path = paths.get(client).filter(|_| has_paths).map(|path| path.display().to_string());
        let path = path.unwrap_or_default().replace(char::is_control, " ");
        table.row(&[&client, &distance, &format!("{:.4}", influence[client]), &path]);
    }
    table
}

/// The values as text and as JSON.
fn show_row<T: Copy + Debug + Into<f64>>(row: &[T]) -> (String, Value) {
    let text = Vec::from_iter(row.iter().map(|value| format!("{value:?}"))).join(",");
    (text, row.iter().map(|&value| -> f64 { value.into() }).collect())
}
