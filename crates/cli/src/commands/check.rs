//! `byzopt check`: run the claims. The bare `byzopt` does so too.

use std::io::IsTerminal;
use std::path::Path;

use byzopt_proofs::claims::{self, Claim, Finding};
use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::arguments::examples;
use crate::outcome::{Outcome, Result};
use crate::table::Table;
use crate::{console, progress};

#[derive(Args, Default)]
#[command(after_help = examples(&["check kappa-cwtm theorem-1"]))]
pub struct Check {
    /// The claims to run and show in full [default: a table of all]
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// Seed of the random draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Check {
    pub fn run(self) -> Result<Outcome> {
        let chosen: Vec<&Claim> = match self.ids.as_slice() {
            [] => claims::all().iter().collect(),
            ids => ids.iter().map(|id| claims::find(id)).collect::<Result<_, _>>()?,
        };
        let bar = progress::bar("claims", chosen.len());
        let check = |claim: &&Claim| {
            let outcome = claim.check(self.seed);
            bar.set_message(claim.id());
            bar.inc(1);
            if !std::io::stderr().is_terminal() && self.ids.len() != 1 {
                console::note(format!("checked {}", claim.id()));
            }
            outcome
        };
        let outcomes: Vec<claims::Outcome> = chosen.par_iter().with_max_len(1).map(check).collect();
        drop(bar);

        let (mut table, mut details, mut entries) = (Table::default(), String::new(), Vec::new());
        table.row(&[&"claim", &"verdict", &"evidence", &"check", &"proof", &"statement"]);
        for (claim, outcome) in chosen.iter().zip(&outcomes) {
            let (verdict, evidence) = (outcome.verdict(), outcome.evidence());
            let check = word(outcome.passed());
            let proof =
                claim.theorems().first().map_or("-".into(), |name| format!("proved: {name}"));
            table.row(&[&claim.id(), &verdict, &evidence, &check, &proof, &claim.title()]);
            if !self.ids.is_empty() || !outcome.passed() {
                details += &describe(claim, outcome);
            }
            entries.push(entry(claim, outcome));
        }
        let passed = outcomes.iter().filter(|outcome| outcome.passed()).count();
        let mut text = format!(
            "{table}{details}\n{passed} of {} passed: the computation bears the verdict out.",
            chosen.len()
        );
        if self.ids.is_empty() {
            text += " `byzopt check ID` shows one in full.";
        }
        Ok(Outcome::new(text, json!({ "claims": entries })).failed_if(passed < chosen.len()))
    }
}

/// The bare `byzopt` draws the main figure, and checks every claim.
pub fn main_job() -> Result<Outcome> {
    let written = progress::lab().draw("error-vs-delta", Path::new("out"))?;
    Ok(Check::default().run()?.wrote(&written))
}

fn word(passed: bool) -> &'static str {
    if passed { "passed" } else { "FAILED" }
}

fn describe(claim: &Claim, outcome: &claims::Outcome) -> String {
    let mut text = format!("\n{}: {}\nMethod: {}\n", claim.id(), claim.statement(), claim.method());
    if !claim.theorems().is_empty() {
        text += &format!("Proved in Coq: {}\n", claim.theorems().join(", "));
    }
    let findings =
        outcome.findings().iter().map(|finding| (word(finding.passed()), finding.to_string()));
    let witness = outcome.witness().map(|witness| ("witness", witness.description().into()));
    let error = outcome.error().map(|cause| ("error", cause.into()));
    for (kind, line) in findings.chain(witness).chain(error) {
        text += &format!("  {kind:7}  {line}\n");
    }
    text
}

fn entry(claim: &Claim, outcome: &claims::Outcome) -> Value {
    let finding = |finding: &Finding| {
        json!({
            "what": finding.what(),
            "observed": finding.observed(),
            "interval": finding.interval(),
            "relation": finding.relation().to_string(),
            "predicted": finding.predicted(),
            "passed": finding.passed(),
        })
    };
    json!({
        "id": claim.id(),
        "verdict": outcome.verdict().to_string(),
        "evidence": outcome.evidence().to_string(),
        "passed": outcome.passed(),
        "proved": !claim.theorems().is_empty(),
        "theorems": claim.theorems(),
        "statement": claim.statement(),
        "findings": outcome.findings().iter().map(finding).collect::<Vec<_>>(),
        "witness": outcome.witness().map(|witness| {
            json!({ "description": witness.description(), "rows": witness.rows() })
        }),
        "error": outcome.error(),
    })
}
