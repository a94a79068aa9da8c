//! What `aggregate` and `certify` share: the updates and the rule to run on them.

use std::path::PathBuf;

use byzopt::{Aggregator, Context, Real, Report, Rows, RuleSpec};
use clap::Args;

use crate::console::{self, count, list};
use crate::error::{Error, Result};
use crate::files::{self, Clients, TextOptions, Updates};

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
    pub fn read(&self) -> Result<Updates> {
        match &self.files[..] {
            [file] => files::read_updates(file, &self.text),
            _ => self.read_models(),
        }
    }

    /// Reads each file as one client, even if there is only one.
    pub fn read_models(&self) -> Result<Updates> {
        if self.text != TextOptions::default() {
            console::warning("each file is one client, so the flags for text do nothing");
        }
        files::read_models(&self.files, self.f)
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
            .aggregate(&rows, &Context::new(self.f).seeded(self.seed, 0), &mut value)
            .map_err(|cause| self.place(explain(cause, clients, rows.d())))?;
        for fault in clients.faults() {
            console::warning(format!("dropped {fault}; n={} and f={} remain", report.n, report.f));
        }
        if clients.faults().is_empty() && !report.dropped.is_empty() {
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
