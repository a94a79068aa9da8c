//! What the user asks for.

use std::path::PathBuf;

use byzopt::{Context, RuleSpec};
use byzopt_formats::text::Mark;

use crate::error::Result;
use crate::policy::Policy;

/// Files of updates, and the rules to run on them.
pub struct Job {
    /// One file with a row for each client, or one file for each client.
    pub paths: Vec<PathBuf>,
    /// The default rule.
    pub rule: RuleSpec,
    /// Pairs of a glob, and a rule or `skip`.
    pub entries: Vec<(String, String)>,
    /// The number of hostile clients to tolerate, and the seed.
    pub context: Context,
    /// How to read a text file.
    pub text: TextOptions,
}

/// What is left unset is worked out from the file.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct TextOptions {
    /// Whether the table's first line is a header.
    pub header: Option<bool>,
    /// Whether the first column holds names or an index.
    pub names: Option<bool>,
    /// The decimal mark. The other may then group thousands.
    pub decimal: Option<Mark>,
    /// Whether a row of empty cells is a gap, and not a faulty client.
    pub skip_empty_rows: bool,
}

impl Job {
    /// Which rule each entry gets. It is an error if one of `entries` names no rule.
    pub fn policy(&self) -> Result<Policy> {
        Policy::new(self.rule.clone(), &self.entries)
    }
}
