//! Whether the first column names the clients.

use std::collections::HashMap;

use byzopt_formats::Result;
use byzopt_formats::text::{Line, all_floats, counts, is_number, is_whole, is_word};
use byzopt_formats::wording::quote;

use super::reading::Reading;
use crate::vote::most;

/// Headings of a column of names, in lower case and without punctuation. pandas calls an index
/// that it has read back `Unnamed: 0`.
const LABELS: &[&str] =
    &["client", "worker", "node", "site", "user", "name", "id", "index", "idx", "row", "unnamed0"];

/// Names of a row that a spreadsheet adds below the data.
const SUMMARIES: &[&str] = &["total", "totals", "grandtotal", "sum", "mean", "average"];

fn plain(cell: &str) -> String {
    cell.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
}

/// Whether this heading announces names: `id`, `Client`, `client_id`, `worker name`.
pub(super) fn is_label(heading: &str) -> bool {
    let heading = plain(heading);
    let mut rests = LABELS.iter().filter_map(|label| heading.strip_prefix(label));
    rests.any(|rest| rest.is_empty() || LABELS.contains(&rest))
}

/// How many more columns of names a header announces. pandas adds one each time that it saves a
/// table with its index.
pub(super) fn labels_after_first(header: &Line) -> usize {
    header.cells_from(1).take_while(|heading| is_label(heading)).count()
}

/// How many of the further columns that the header announces as names could be names.
pub(super) fn further_columns(header: &Line, rows: &[&Line]) -> usize {
    let could_be_names =
        |&column: &usize| !most(rows.iter().map(|row| is_fraction(row.cells[column])));
    let announced = labels_after_first(header).min(header.cells.len().saturating_sub(2));
    (1..=announced).take_while(could_be_names).count()
}

fn is_fraction(cell: &str) -> bool {
    cell.contains(['.', ',']) && is_number(cell)
}

/// Whether most of the cells are what they would be in a column that reads `from`, `from` + 1, ...
pub(super) fn most_count<'a>(cells: impl Iterator<Item = &'a str>, from: usize) -> bool {
    most(cells.zip(from..).map(|(cell, index)| counts([cell], index)))
}

/// Whether the first of several columns holds names or an index.
pub(super) fn present(
    header: Option<&Line>,
    rows: &[&Line],
    reading: &mut Reading,
) -> Result<bool> {
    if let Some(answer) = reading.options.names {
        return Ok(answer);
    }
    let rows: Vec<&Line> = rows.iter().copied().filter(|row| row.filled() > 0).collect();
    let Some(top) = rows.first() else { return Ok(false) };
    let column = || rows.iter().map(|row| row.cells[0]);
    // `Nan` and `Na` are names too, so only figures speak against names.
    let is_figure = |cell: &&str| cell.contains(char::is_numeric) && is_number(cell);
    let words = column().filter(|cell| is_word(cell)).count();
    if words > column().filter(is_figure).count() {
        return Ok(true);
    }
    let announced = header.is_some_and(|header| {
        header.cells[0].is_empty()
            || is_label(header.cells[0])
            || header.cells.len() < top.cells.len()
    });
    if announced && !most(column().map(is_fraction)) {
        let Some(odd) = rows.iter().find(|row| is_fraction(row.cells[0])) else { return Ok(true) };
        let cause = format!(
            "{} is a fraction, in a column that may name the clients; pass --names yes to skip \
             the column, or --names no to keep it",
            quote(odd.cells[0])
        );
        return Err(odd.error(0, cause));
    }
    if rows.len() < 3 {
        return Ok(false);
    }

    let counted = counts(column(), 0) || counts(column(), 1);
    let stands_out =
        column().all(is_whole) && all_floats(rows.iter().flat_map(|row| row.cells_from(1)));
    // A few odd rows must not hide an index. Among integers, a short count may be chance.
    let mostly_counted = (most_count(column(), 0) || most_count(column(), 1))
        && most(rows.iter().map(|row| all_floats(row.cells_from(1))));
    let opening: Vec<&str> = column().take(3).collect();
    let doubt = format!("the first column ({}, ...) may be an index or values", opening.join(", "));
    if counted && stands_out && header.is_none() {
        let cause = format!("{doubt}; pass --names yes to skip it, or --names no to keep it");
        return Err(top.error(0, cause));
    }
    if counted || mostly_counted || stands_out {
        let choice = "read values. --names no confirms that, --names yes skips it";
        reading.warnings.push(format!("{doubt}; {choice}"));
    }
    Ok(false)
}

/// Warns of a column of whole numbers, from `first` on, under a heading such as `client`.
pub(super) fn warn_of_others(header: &Line, rows: &[&Line], first: usize, reading: &mut Reading) {
    for (column, heading) in header.cells.iter().enumerate().skip(first.max(1)) {
        if is_label(heading) && rows.iter().all(|row| is_whole(row.cells[column])) {
            reading.warnings.push(format!(
                "read column {}, {}, as values; if it names the clients, make it the first",
                header.column_number(column),
                quote(heading)
            ));
            return;
        }
    }
}

/// The names. A repeated one is worth a warning, since that client gets two votes.
pub(super) fn collect(rows: &[&Line], reading: &mut Reading) -> Result<Vec<String>> {
    let Some((top, last)) = rows.first().zip(rows.last()) else { return Ok(Vec::new()) };
    let (first_name, last_name) = (quote(top.cells[0]), quote(last.cells[0]));
    if reading.options.names.is_none() && SUMMARIES.contains(&plain(last.cells[0]).as_str()) {
        let cause = format!(
            "{last_name} may be a summary or a client; start the line with # to skip it, or pass \
             --names yes to keep it"
        );
        return Err(last.error(0, cause));
    }
    reading.notes.push(format!("read the first column as names, {first_name} to {last_name}"));
    let mut seen = HashMap::new();
    let repeat = rows.iter().find_map(|row| Some((seen.insert(row.cells[0], row.number)?, row)));
    if let Some((earlier, row)) = repeat {
        reading.warnings.push(format!(
            "lines {earlier} and {} are both named {}; each counts as a client",
            row.number,
            quote(row.cells[0])
        ));
    }
    Ok(rows.iter().map(|row| row.cells[0].replace("\"\"", "\"")).collect())
}
