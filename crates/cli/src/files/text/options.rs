//! The flags that settle how a text file is read.

use byzopt_formats::notation::Mark;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// What is left unset is worked out from the file.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Text files")]
pub struct TextOptions {
    /// Whether the table's first line is a header
    #[arg(long, value_name = "yes|no", value_parser = yes_or_no(), hide_possible_values = true)]
    pub(super) header: Option<bool>,

    /// Whether the first column holds names or an index
    #[arg(long, value_name = "yes|no", value_parser = yes_or_no(), hide_possible_values = true)]
    pub(super) names: Option<bool>,

    /// The decimal mark; the other may then group thousands
    #[arg(long, value_name = "point|comma", hide_possible_values = true)]
    #[arg(value_parser = point_or_comma())]
    pub(super) decimal: Option<Mark>,

    /// Take a row of empty cells for a gap, not for a faulty client
    #[arg(long)]
    pub(super) skip_empty_rows: bool,
}

fn point_or_comma() -> impl TypedValueParser<Value = Mark> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|mark| if mark == "point" { Mark::Point } else { Mark::Comma })
}

fn yes_or_no() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["yes", "no"]).map(|answer| answer == "yes")
}
