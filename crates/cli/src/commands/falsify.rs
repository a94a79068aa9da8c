//! `byzopt falsify`: search for rows that break a rule's κ.

use std::path::PathBuf;

use byzopt::RuleSpec;
use byzopt_formats::{Format, write_rows};
use byzopt_proofs::falsify::{Options, falsify};
use clap::Args;
use serde_json::json;

use super::arguments::{examples, parse_kappa};
use super::caveat::weaker_kappa;
use super::weights::{WeightFlags, weighted};
use crate::console;
use crate::outcome::{Outcome, Result};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[command(after_help = examples(&[
    "falsify --rule krum -n 9 -f 2",
    "falsify --rule tm -n 9 -f 2 --kappa 1000 --witness rows.csv",
]))]
pub struct Falsify {
    /// The rule
    #[arg(long)]
    rule: RuleSpec,

    /// Number of clients
    #[arg(short)]
    n: u32,

    /// Number of Byzantine clients to tolerate
    #[arg(short)]
    f: u32,

    /// The kappa to beat [default: the rule's own]
    #[arg(long, value_name = "K", value_parser = parse_kappa)]
    kappa: Option<f64>,

    #[command(flatten)]
    weights: WeightFlags,

    /// Save the worst rows found, as .npy or .csv, for `byzopt certify`
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,

    /// The most inputs to try [default: 20000]
    #[arg(long, value_name = "N")]
    tries: Option<usize>,

    /// Seed of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Falsify {
    pub fn run(self) -> Result<Outcome> {
        self.witness.as_deref().map(Format::of).transpose()?;
        let options = Options::new(self.n as usize, self.f as usize).seed(self.seed);
        let options = self.kappa.into_iter().fold(options, Options::kappa);
        let options = self.tries.into_iter().fold(options, Options::tries);
        let aggregator = weighted(&self.rule, self.weights.resolve(self.f as usize)?)?;
        let report = falsify(&aggregator, &options)?;
        let guarantee = aggregator.guarantee(self.n as usize, self.f as usize)?;
        weaker_kappa(&self.rule, guarantee).inspect(|text| console::note(text));
        if let Some(path) = &self.witness {
            write_rows(path, report.rows())?;
            let kappa = self.kappa.map(|kappa| format!(" --kappa {kappa}")).unwrap_or_default();
            let (path, rule, f, weights) =
                (path.display(), &self.rule, self.f, self.weights.text());
            console::note(format!(
                "to replay: byzopt certify {path} --rule '{rule}' -f {f}{weights}{kappa}"
            ));
        }
        let json = json!({
            "ratio": report.ratio(),
            "unbounded": report.ratio().is_infinite(),
            "refuted": report.refuted(),
            "kappa": report.kappa(),
            "tries": report.tries(),
        });
        Ok(Outcome::new(&report, json).failed_if(report.refuted() == Some(true)))
    }
}
