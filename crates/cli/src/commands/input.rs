//! What `aggregate` and `certify` share: the updates and the rule to run on them.

use std::path::PathBuf;

use byzopt::{Context, RuleSpec};
use byzopt_models::files::{Job, Mark, Remark, TextOptions};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::weights::WeightFlags;
use crate::outcome::Result;
use crate::{console, progress};

#[derive(Args)]
pub struct Input {
    /// One file with a row a client (.npy, .npz or delimited text), or one model a client
    /// (.safetensors, .npz, .npy, or a folder as Hugging Face saves it)
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The rule, such as cwtm, nnm+krum or 'rfa(steps=8)'; `byzopt kappa` lists them
    #[arg(long)]
    rule: RuleSpec,

    /// Number of Byzantine rows to tolerate
    #[arg(short, allow_negative_numbers = true)]
    f: usize,

    /// With one model a client: another rule, or skip, for the tensors whose names match, as in
    /// '*.running_*=cwmed' or 'head.*=skip'. Repeat it for more; the last match wins
    #[arg(long = "entry", value_name = "GLOB=RULE", value_parser = parse_entry)]
    entries: Vec<(String, String)>,

    /// What the clients started from. It sets the tensors and dtypes, the values of skipped ones and a
    /// folder's other files, and rules that clip see the differences from it
    #[arg(long, value_name = "PATH")]
    base: Option<PathBuf>,

    /// The models are LoRA adapters: aggregate each layer's product, and not its factors
    #[arg(long)]
    lora: bool,

    #[command(flatten)]
    weights: WeightFlags,

    /// Seed of the shuffle of bucket+; use a new one each round, and keep it from the clients
    #[arg(long, default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    text: TextFlags,
}

/// What is left unset is worked out from the file.
#[derive(Args)]
#[command(next_help_heading = "Text files")]
struct TextFlags {
    /// Whether the table's first line is a header
    #[arg(long, value_name = "yes|no", value_parser = yes_or_no(), hide_possible_values = true)]
    header: Option<bool>,

    /// Whether the first column holds names or an index
    #[arg(long, value_name = "yes|no", value_parser = yes_or_no(), hide_possible_values = true)]
    names: Option<bool>,

    /// The decimal mark; the other may then group thousands
    #[arg(long, value_name = "point|comma", hide_possible_values = true)]
    #[arg(value_parser = point_or_comma())]
    decimal: Option<Mark>,

    /// Take a row of empty cells for a gap, not for a faulty client
    #[arg(long)]
    skip_empty_rows: bool,
}

impl Input {
    pub fn into_job(self) -> Result<Job> {
        let Self { files, rule, f, entries, base, lora, weights, seed, text } = self;
        let TextFlags { header, names, decimal, skip_empty_rows } = text;
        let text = TextOptions { header, names, decimal, skip_empty_rows };
        let plain = Job::new(files, rule, Context::new(f).seeded(seed, 0));
        Ok(Job { entries, base, lora, weights: weights.resolve(f)?, text, ..plain })
    }
}

/// Does `work` on `job`, shows its progress, and prints the remarks that it leaves, whether or not
/// it succeeds.
pub fn with_remarks<R>(job: &Job, work: impl FnOnce(&mut Vec<Remark>) -> R) -> R {
    let mut remarks = Vec::new();
    let result = progress::of_passes(&job.progress, || work(&mut remarks));
    for remark in remarks {
        match remark {
            Remark::Note(text) => console::note(text),
            Remark::Warning(text) => console::warning(text),
        }
    }
    result
}

fn parse_entry(text: &str) -> Result<(String, String), &'static str> {
    let (glob, rule) =
        text.split_once('=').ok_or("write a glob and a rule, as in 'head.*=skip'")?;
    Ok((glob.into(), rule.into()))
}

fn point_or_comma() -> impl TypedValueParser<Value = Mark> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|mark| if mark == "point" { Mark::Point } else { Mark::Comma })
}

fn yes_or_no() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["yes", "no"]).map(|answer| answer == "yes")
}
