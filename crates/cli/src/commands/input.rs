//! What `aggregate` and `certify` share: the updates and the rule to run on them.

use std::path::PathBuf;

use byzopt::{Aggregator, Context, Real, Report, Rows, RuleSpec};
use byzopt_models::{Policy, Table, Working};
use clap::Args;

use crate::console::{self, count, list, quote};
use crate::error::{Error, Result};
use crate::files::{self, Clients, Models, TextOptions, Updates};

#[derive(Args)]
pub struct Input {
    /// One file with a row a client (.npy, .npz or delimited text), or one file a client
    /// (.safetensors, .npz or .npy)
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

    /// The rule, such as cwtm, nnm+krum or 'rfa(steps=8)'; `byzopt kappa` lists them
    #[arg(long)]
    pub rule: RuleSpec,

    /// Number of Byzantine rows to tolerate
    #[arg(short, allow_negative_numbers = true)]
    pub f: usize,

    /// With one file a client: another rule, or skip, for the tensors whose names match, as in
    /// '*.running_*=cwmed' or 'head.*=skip'. Repeat it for more; the last match wins
    #[arg(long = "entry", value_name = "GLOB=RULE", value_parser = parse_entry)]
    entries: Vec<(String, String)>,

    /// Seed of the shuffle of bucket+; use a new one each round, and keep it from the clients
    #[arg(long, default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    text: TextOptions,
}

/// The rows as given, and what the rule made of them.
pub struct Aggregated<'a, T> {
    pub rows: Rows<'a, T>,
    pub value: Vec<T>,
    pub report: Report,
}

impl Input {
    /// Reads the only file, which has a row a client.
    pub fn read_rows(&self) -> Result<Updates> {
        if !self.entries.is_empty() {
            return Err(
                self.place(Error::new("--entry names tensors, so it needs one file a client"))
            );
        }
        Ok(files::read_updates(&self.files[0], &self.text, self.f)?)
    }

    /// Names the file in `error`, if there is just one.
    pub fn place(&self, error: Error) -> Error {
        if let [file] = &self.files[..] { error.in_file(file) } else { error }
    }

    /// Runs the rule, and names the rows that it dropped.
    pub fn aggregate<'a, T: Real>(
        &self,
        values: &'a [T],
        clients: &Clients,
    ) -> Result<Aggregated<'a, T>> {
        let rows = Rows::from_flat(values, clients.count())?;
        let mut value = vec![T::zero(); rows.d()];
        let report = Aggregator::new(&self.rule)
            .aggregate(&rows, &self.context(), &mut value)
            .map_err(|cause| self.place(explain(cause, clients, rows.d())))?;
        if !report.dropped.is_empty() {
            console::warning(format!(
                "{}: dropped {} for a NaN, an infinity or an empty cell; n={} and f={} remain",
                self.files[0].display(),
                list("row", &clients.describe(&report.dropped)),
                report.n,
                report.f
            ));
        }
        Ok(Aggregated { rows, value, report })
    }

    fn context(&self) -> Context {
        Context::new(self.f).seeded(self.seed, 0)
    }

    pub fn policy(&self) -> Result<Policy> {
        Policy::new(self.rule.clone(), &self.entries).map_err(Error::new)
    }

    /// Reads each file as one client, even if there is only one.
    pub fn read_models(&self) -> Result<(Models, byzopt_models::Values<Vec<u8>>)> {
        if self.text != TextOptions::default() {
            console::warning("each file is one client, so the flags for text do nothing");
        }
        Ok(Models::read(&self.files, self.f, &self.policy()?)?)
    }

    /// Runs the rules, and says what the result alone does not show.
    pub fn aggregate_models<T: Working>(
        &self,
        models: &Models,
        table: &mut Table<T>,
    ) -> Result<(Vec<T>, byzopt_models::Report)> {
        let policy = self.policy()?;
        let mut aggregators: Vec<_> = policy.rules().iter().map(Aggregator::new).collect();
        let mut row = vec![T::zero(); table.width()];
        let report = table
            .aggregate(&policy, &mut Vec::from_iter(&mut aggregators), &self.context(), &mut row)
            .map_err(|cause| models.explain(cause))?;
        for (&client, cause) in &report.faults {
            let fault = models.name_fault(client, cause);
            console::warning(format!("dropped {fault}; n={} and f={} remain", report.n, report.f));
        }
        let tensors = |names: &[String]| {
            list("tensor", &Vec::from_iter(names.iter().map(|name| quote(name))))
        };
        if !report.uncovered.is_empty() {
            let names = tensors(&report.uncovered);
            console::note(format!(
                "a kappa covers only floats; the lower median serves for {names}, where the \
                 clients differ"
            ));
        }
        if !report.repaired.is_empty() {
            let names = tensors(&report.repaired);
            console::note(format!(
                "repaired {names} with cwtm, since the rule's values were far below the clients'"
            ));
        }
        report.warnings.iter().for_each(console::warning);
        Ok((row, report))
    }
}

fn parse_entry(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (glob, rule) =
        text.split_once('=').ok_or("write a glob and a rule, as in 'head.*=skip'")?;
    Ok((glob.into(), rule.into()))
}

/// Adds what only the file knows to the kernel's refusal.
fn explain(cause: byzopt::Error, clients: &Clients, d: usize) -> Error {
    match &cause {
        byzopt::Error::TooManyFaulty { rows, f, .. } => Error::new(format!(
            "{}, but f is {f}: a NaN, an infinity or an empty cell in {}",
            count(rows.len(), "faulty row"),
            list("row", &clients.describe(rows))
        )),
        byzopt::Error::NoHonestMajority { n: 1, .. } if d > 1 => Error::new(format!(
            "{cause}. The file is one row of {d} values; give each client a row or a file of its own"
        )),
        _ => Error::new(cause),
    }
}
