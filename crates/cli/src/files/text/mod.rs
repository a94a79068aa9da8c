//! Reading delimited text as people save it.
//!
//! Nothing is skipped without a remark. Where a file can be read two ways, the reader stops if
//! the signs speak against the literal reading, and otherwise takes it with a warning. Either way
//! it names the flag that settles the doubt.
//!
//! A row may be hostile. So what holds for all rows, such as the separator, is judged by most of
//! them, and a row that does not fit is refused.

mod decimal;
mod header;
mod majority;
mod names;
mod options;

use std::collections::HashMap;
use std::ops::Range;

use byzopt_formats::cell::{Kind, kind};
use byzopt_formats::encoding::{self, Undecodable};
use byzopt_formats::lines::{self, Line};
use byzopt_formats::notation::Notation;
use byzopt_formats::separator;

pub use options::TextOptions;

use self::majority::middles;
use super::limits::require_room_to_split;
use super::{Clients, Remarks, Updates, Values};
use crate::console::{count, list, quote};
use byzopt_formats::{Error, Result};

/// Up to `f` of the rows may be hostile.
pub fn read(
    bytes: &[u8],
    options: &TextOptions,
    f: usize,
    remarks: &mut Remarks,
) -> Result<Updates> {
    let text = encoding::decode(bytes, &mut remarks.notes).map_err(|cause| match cause {
        Undecodable::Binary => Error::new("the file is neither .npy nor text in UTF-8 or UTF-16"),
        Undecodable::Damaged(_) => Error::new(cause),
    })?;
    let declared = separator::declared(&text);
    let separator = declared.unwrap_or_else(|| separator::detect(&text, options.decimal));
    require_room_to_split(&text, separator)?;
    let mut lines = lines::split(&text, separator, declared.is_some(), &mut remarks.notes);
    refuse_quoted_rows(&lines, separator)?;
    let width = trim_to_table(&mut lines, remarks)?;
    let (header, mut rows) = header::split(&lines, width, separator, options.header, remarks)?;
    if options.decimal.is_none() && declared.is_none() && separator == ',' {
        decimal::check_lone_commas(&lines, header.is_some(), &rows, remarks)?;
    }
    require_width(&rows, width)?;

    let named = width > 1 && names::present(header, &rows, options.names, remarks)?;
    if width == 1 && options.names == Some(true) {
        return Err(Error::new("--names yes leaves no values: the file has one column"));
    }
    // Where clients have names, a row without even a name is no client.
    settle_empty_rows(&mut rows, named || options.skip_empty_rows, remarks);
    let names = if named { names::collect(&rows, options.names, remarks)? } else { Vec::new() };

    let more_names = header.filter(|header| named && header.cells.len() == width);
    let more_names = more_names.map_or(0, |header| names::further_columns(header, &rows));
    if more_names > 0 {
        remarks.notes.push(format!("skipped {} of names", count(more_names, "further column")));
    }

    let first = usize::from(named) + more_names;
    require_values(&rows, first..width)?;
    if let Some(header) = header.filter(|header| header.cells.len() == width) {
        names::warn_of_others(header, &rows, first, remarks);
    }
    let notation = decimal::notation(&rows, first, separator, options.decimal, f, remarks)?;
    let mut values = Vec::with_capacity(rows.len() * (width - first));
    for row in &rows {
        for (column, cell) in row.cells.iter().enumerate().skip(first) {
            let at_top = header.is_none() && row.number == rows[0].number;
            let refuse = || {
                let is_word = |row: &&Line| kind(row.cells[column]) == Kind::Word;
                let cause = match column > 0 && rows.len() > 1 && rows.iter().all(is_word) {
                    true => format!(
                        "{} is not a number, nor is the rest of this column; delete it, or \
                         make it the first if it names the clients",
                        quote(cell)
                    ),
                    false => not_a_number(cell, column == 0 && width > 1, at_top),
                };
                Error::in_cell(row, column, cause)
            };
            values.push(notation.read(cell).ok_or_else(refuse)?);
        }
    }

    let lines = rows.iter().map(|row| row.number).collect();
    Ok(Updates {
        values: Values::Double(values),
        clients: Clients { count: rows.len(), lines, names },
    })
}

/// A quotation may span lines. So two clients that open and close one could hide the rows between.
fn refuse_quoted_rows(lines: &[Line], separator: char) -> Result<()> {
    let is_row = |text: &&str| {
        let (cells, _) = lines::record(text, separator);
        let values = &cells[usize::from(cells.len() > 1)..];
        values.iter().any(|cell| kind(cell) == Kind::Number)
    };
    for line in lines {
        let mut inside = line.text.lines();
        inside.next_back();
        if let Some(row) = inside.skip(1).find(is_row) {
            let cause = format!("a quotation opens here and takes in the row {}", quote(row));
            return Err(Error::new(cause).at_line(line.number));
        }
    }
    Ok(())
}

/// Removes the columns on either side of the table that most lines with numbers leave empty, and
/// returns the width that most of those lines have. A line that fills such a column keeps it.
fn trim_to_table(lines: &mut [Line], remarks: &mut Remarks) -> Result<usize> {
    let (numeric, worded): (Vec<_>, Vec<_>) = lines.iter().partition(|line| line.has(Kind::Number));
    let filled = |cell: &&str| !cell.is_empty();
    let (Some((mut start, _)), Some((_, end)), Some((_, full))) = (
        middles(numeric.iter().filter_map(|line| line.cells.iter().position(filled))),
        middles(numeric.iter().filter_map(|line| line.cells.iter().rposition(filled))),
        middles(numeric.iter().map(|line| line.cells.len())),
    ) else {
        return Err(no_numbers(lines));
    };
    // Only some of the clients may have a name.
    let is_name = |cell: &str| kind(cell) == Kind::Word;
    if start > 0 && numeric.iter().any(|line| line.cells_from(start - 1).take(1).any(is_name)) {
        start -= 1;
    }
    // A column under a heading is part of the table, however empty.
    let is_above = |line: &Line| line.cells.len() == full || start == 0 && line.cells.len() < full;
    let headed = worded.iter().any(|line| line.filled() > end + 1 - start && is_above(line));
    let (start, end) = if headed { (0, full) } else { (start, end + 1) };
    if start > 0 || end < full {
        remarks.notes.push(format!("skipped {}", count(start + full - end, "empty column")));
    }
    lines.iter_mut().for_each(|line| line.trim(start, end));

    let numeric = lines.iter().filter(|line| line.has(Kind::Number));
    let widths: Vec<usize> = numeric.map(|line| line.cells.len()).collect();
    let mut tally = HashMap::new();
    widths.iter().for_each(|width| *tally.entry(width).or_insert(0_usize) += 1);
    Ok(widths.iter().rev().max_by_key(|width| tally[width]).copied().unwrap_or(0))
}

fn no_numbers(lines: &[Line]) -> Error {
    // The first line may be a header, so the second is the better one to show.
    let mut filled = lines.iter().filter(|line| line.filled() > 0);
    let Some(line) = filled.clone().nth(1).or_else(|| filled.next()) else {
        return Error::new("the file is empty: it has no rows");
    };
    let column = line.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
    let cell = quote(line.cells[column]);
    Error::in_cell(
        line,
        column,
        format!("{cell} is not a number, and the file has no row of numbers"),
    )
}

fn require_width(rows: &[&Line], width: usize) -> Result<()> {
    let Some(odd) = rows.iter().find(|row| row.cells.len() != width) else { return Ok(()) };
    let model = rows.iter().find(|row| row.cells.len() == width);
    let model = model.map_or("the header".into(), |row| format!("line {}", row.number));
    let hint =
        if odd.first_kind() == Kind::Word { "; if it is a remark, start it with #" } else { "" };
    let found = count(odd.cells.len(), "cell");
    let cause =
        format!("rows differ in length: this one has {found} and {model} has {width}{hint}");
    Err(Error::new(cause).at_line(odd.number))
}

fn require_values(rows: &[&Line], mut columns: Range<usize>) -> Result<()> {
    let Some(top) = rows.first() else {
        return Err(Error::new("the file has a header and no rows"));
    };
    match columns.find(|&column| rows.iter().all(|row| row.cells[column].is_empty())) {
        Some(column) => Err(Error::in_cell(top, column, "this column is empty in every row")),
        None => Ok(()),
    }
}

/// pandas writes a client whose values are all NaN as a spreadsheet writes an unused row: `,,`.
fn settle_empty_rows(rows: &mut Vec<&Line>, skip: bool, remarks: &mut Remarks) {
    let empty: Vec<usize> =
        rows.iter().filter(|row| row.filled() == 0).map(|row| row.number).collect();
    if empty.is_empty() {
        return;
    }
    let place = list("line", &empty);
    if skip {
        rows.retain(|row| row.filled() > 0);
        remarks.notes.push(format!("skipped {place}, where every cell is empty"));
    } else {
        remarks.warnings.push(format!(
            "every cell is empty in {place}. Such a row counts as a faulty client; if it is only \
             a gap, pass --skip-empty-rows"
        ));
    }
}

fn not_a_number(cell: &str, may_be_name: bool, at_top: bool) -> String {
    let mut cause = format!("{} is not a number", quote(cell));
    if Notation::any_reads(cell) {
        return cause
            + " with the decimal mark of this file; --decimal point or --decimal comma sets the \
               mark, and allows the other between thousands";
    }
    if at_top {
        cause += "; if this line is a header, pass --header yes";
    }
    if may_be_name {
        cause += "; if this column names the clients, pass --names yes";
    }
    cause
}

#[cfg(test)]
mod tests {
    use byzopt_formats::notation::Mark;
    use proptest::prelude::*;
    use proptest::{collection, sample};

    use super::*;

    const PIECES: &[&str] = &[
        "0", "1", "2", "0.5", "-", ".", ",", ",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r",
        "\"", "'", "#", "nan", "id", "é", "\u{a0}", "sep=", "000",
    ];

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(50_000))]

        #[test]
        fn any_text_is_refused_or_gives_equal_rows(
            pieces in collection::vec(sample::select(PIECES), 0..16),
            header: Option<bool>,
            names: Option<bool>,
            comma: Option<bool>,
            skip_empty_rows: bool,
        ) {
            let decimal = comma.map(|comma| if comma { Mark::Comma } else { Mark::Point });
            let options = TextOptions { header, names, decimal, skip_empty_rows };
            let updates = read(pieces.concat().as_bytes(), &options, 1, &mut Remarks::default());
            if let Ok(Updates { values: Values::Double(values), clients, .. }) = updates {
                prop_assert!(!values.is_empty() && values.len().is_multiple_of(clients.count()));
            }
        }
    }
}
