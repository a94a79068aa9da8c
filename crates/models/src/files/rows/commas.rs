//! Lines such as `1,5`, which may be two values or one with a decimal comma.

use byzopt_formats::text::{Line, Mark, Notation};
use byzopt_formats::wording::quote;
use byzopt_formats::{Error, Result};

use super::reading::Reading;
use crate::vote::most;

/// Stops or warns if a comma-separated file may instead be one column with decimal commas.
pub(super) fn check_lone_commas(
    lines: &[Line],
    has_header: bool,
    rows: &[&Line],
    reading: &mut Reading,
) -> Result<()> {
    let one_number = Notation { mark: Mark::Comma, grouped: false };
    let could_be_one = |row: &&Line| one_number.read(row.text).is_some();
    let is_pair = |row: &&Line| row.cells.len() == 2 && could_be_one(row);
    let Some(example) = rows.iter().copied().find(is_pair) else { return Ok(()) };
    let labelled_pair = has_header && rows.iter().all(|row| row.cells.len() == 2);
    if labelled_pair || !most(rows.iter().map(could_be_one)) {
        return Ok(());
    }
    let doubt = format!("{} may be two values or one with a decimal comma", quote(example.text));
    if let Some(single) = rows.iter().find(|row| row.cells.len() == 1) {
        let cause = format!(
            "{doubt}. As two, rows differ in length (line {} has one); for one, pass --decimal comma",
            single.number
        );
        return Err(Error::new(cause).at_line(example.number));
    }
    // No program writes the integers `-0` and `05`, and a long run of digits is rarely one.
    let is_fraction = |row: &&Line| {
        let digits = row.cells.get(1).copied().unwrap_or("");
        row.cells[0] == "-0" || digits.len() > 1 && digits.starts_with('0') || digits.len() > 12
    };
    let one_heading =
        lines.iter().any(|line| line.number + 1 == rows[0].number && line.cells.len() == 1);
    if one_heading || rows.iter().copied().filter(is_pair).any(|row| is_fraction(&row)) {
        let cause = format!("{doubt}; pass --decimal point for two, or --decimal comma for one");
        return Err(Error::new(cause).at_line(example.number));
    }
    if rows.iter().all(could_be_one) {
        reading.warnings.push(format!(
            "line {}: {doubt}; read two. --decimal point confirms that, --decimal comma reads one",
            example.number
        ));
    }
    Ok(())
}
