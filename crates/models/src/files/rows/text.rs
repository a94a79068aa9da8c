//! Rows from delimited text: which lines are clients, and which columns are their values.
//!
//! Nothing is skipped without a remark. Where a file can be read two ways, the reader stops if
//! the signs speak against the literal reading, and otherwise takes it with a warning. Either way
//! it names the flag that settles the doubt.
//!
//! A row may be hostile. So what holds for all rows, such as the separator, is judged by most of
//! them, and a row that does not fit is refused.

use std::hint;
use std::ops::Range;

use byzopt_formats::text::encoding::{self, Undecodable};
use byzopt_formats::text::{Content, Kind, Line, Sheet, is_number, is_word, record};
use byzopt_formats::wording::{count, list, quote};
use byzopt_formats::{Error, Result};

use super::reading::Reading;
use super::updates::{Floats, Updates};
use super::{commas, header, names};
use crate::files::limits::{MOST_CLIENTS, require_at_most};
use crate::vote::{commonest, middles};

const GIVE_THE_MARK: &str = "--decimal point or --decimal comma says which is the decimal mark";

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Updates> {
    let Reading { options, f, .. } = *reading;
    let text = encoding::decode(bytes, &mut reading.notes).map_err(|cause| match cause {
        Undecodable::Binary => Error::new("the file is neither .npy nor text in UTF-8 or UTF-16"),
        Undecodable::Damaged(_) => Error::new(cause),
    })?;
    let sheet = Sheet::new(&text, Content::Numbers { hostile: f }, options.decimal);
    require_room_to_split(&sheet)?;
    let (mut lines, separator) = (sheet.lines(&mut reading.notes), sheet.separator);
    refuse_quoted_rows(&lines, separator)?;
    let width = trim_to_table(&mut lines, reading)?;
    let (header, mut rows) = header::split(&lines, width, separator, reading)?;
    if options.decimal.is_none() && !sheet.is_declared && separator == ',' {
        commas::check_lone_commas(&lines, header.is_some(), &rows, reading)?;
    }
    require_width(&rows, width)?;

    let named = width > 1 && names::present(header, &rows, reading)?;
    if width == 1 && options.names == Some(true) {
        return Err(Error::new("--names yes leaves no values: the file has one column"));
    }
    // Where clients have names, a row without even a name is no client.
    settle_empty_rows(&mut rows, named || options.skip_empty_rows, reading);
    let names = if named { names::collect(&rows, reading)? } else { Vec::new() };

    let headings = header.filter(|header| header.cells.len() == width);
    let more_names = headings.filter(|_| named).map_or(0, |top| names::further_columns(top, &rows));
    if more_names > 0 {
        reading.notes.push(format!("skipped {} of names", count(more_names, "further column")));
    }

    let first = usize::from(named) + more_names;
    require_values(&rows, first..width)?;
    if let Some(header) = headings {
        names::warn_of_others(header, &rows, first, reading);
    }
    let (notation, warning) =
        sheet.notation(rows.iter().copied(), first..width, GIVE_THE_MARK, &mut reading.notes)?;
    reading.warnings.extend(warning);
    let mut values = Vec::with_capacity(rows.len() * (width - first));
    for row in &rows {
        for (column, cell) in row.cells.iter().enumerate().skip(first) {
            let refuse = || not_a_number(&rows, row, column, header.is_some());
            values.push(notation.read(cell).ok_or_else(refuse)?);
        }
    }
    let lines = rows.iter().map(|row| row.number).collect();
    Ok(Updates { values: Floats::Double(values), count: rows.len(), lines, names })
}

/// Refuses text that splits into more lines and cells than the memory can hold.
fn require_room_to_split(sheet: &Sheet) -> Result<()> {
    // In bytes, with the spare room of growing lists.
    const A_LINE: usize = 256;
    const A_CELL: usize = 40;
    let (lines, cells) = (sheet.text.lines().count(), sheet.cell_count());
    require_at_most(lines, MOST_CLIENTS, "rows")?;
    let bytes = lines.saturating_mul(A_LINE).saturating_add(cells.saturating_mul(A_CELL));
    // The compiler may drop an allocation that nothing uses, and its failure with it.
    hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).map_err(|_| {
        Error::new(format!("there is not enough memory for {cells} cells; .npy needs far less"))
    })
}

/// A quotation may span lines. So two clients that open and close one could hide the rows between.
fn refuse_quoted_rows(lines: &[Line], separator: char) -> Result<()> {
    let is_row = |text: &&str| {
        let (cells, _) = record(text, separator);
        cells[usize::from(cells.len() > 1)..].iter().any(|cell| is_number(cell))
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
fn trim_to_table(lines: &mut [Line], reading: &mut Reading) -> Result<usize> {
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
    if start > 0 && numeric.iter().any(|line| line.cells_from(start - 1).take(1).any(is_word)) {
        start -= 1;
    }
    // A column under a heading is part of the table, however empty.
    let is_above = |line: &Line| line.cells.len() == full || start == 0 && line.cells.len() < full;
    let headed = worded.iter().any(|line| line.filled() > end + 1 - start && is_above(line));
    let (start, end) = if headed { (0, full) } else { (start, end + 1) };
    if start > 0 || end < full {
        reading.notes.push(format!("skipped {}", count(start + full - end, "empty column")));
    }
    lines.iter_mut().for_each(|line| line.trim(start, end));

    let numeric = lines.iter().filter(|line| line.has(Kind::Number));
    Ok(commonest(numeric.map(|line| line.cells.len())).map_or(0, |(width, _)| width))
}

fn no_numbers(lines: &[Line]) -> Error {
    // The first line may be a header, so the second is the better one to show.
    let mut filled = lines.iter().filter(|line| line.filled() > 0);
    let Some(line) = filled.clone().nth(1).or_else(|| filled.next()) else {
        return Error::new("the file is empty: it has no rows");
    };
    let column = line.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
    let cell = quote(line.cells[column]);
    line.error(column, format!("{cell} is not a number, and the file has no row of numbers"))
}

fn require_width(rows: &[&Line], width: usize) -> Result<()> {
    let Some(odd) = rows.iter().find(|row| row.cells.len() != width) else { return Ok(()) };
    let model = rows.iter().find(|row| row.cells.len() == width);
    let model = model.map_or("the header".into(), |row| format!("line {}", row.number));
    let hint = if is_word(odd.cells[0]) { "; if it is a remark, start it with #" } else { "" };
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
        Some(column) => Err(top.error(column, "this column is empty in every row")),
        None => Ok(()),
    }
}

/// pandas writes a client whose values are all NaN as a spreadsheet writes an unused row: `,,`.
fn settle_empty_rows(rows: &mut Vec<&Line>, skip: bool, reading: &mut Reading) {
    let empty: Vec<usize> =
        rows.iter().filter(|row| row.filled() == 0).map(|row| row.number).collect();
    if empty.is_empty() {
        return;
    }
    let place = list("line", &empty);
    if skip {
        rows.retain(|row| row.filled() > 0);
        reading.notes.push(format!("skipped {place}, where every cell is empty"));
    } else {
        reading.warnings.push(format!(
            "every cell is empty in {place}. Such a row counts as a faulty client; if it is only \
             a gap, pass --skip-empty-rows"
        ));
    }
}

/// The error for a cell of `row` that does not read, with the likeliest cure.
fn not_a_number(rows: &[&Line], row: &Line, column: usize, has_header: bool) -> Error {
    let mut cause = format!("{} is not a number", quote(row.cells[column]));
    if column > 0 && rows.len() > 1 && rows.iter().all(|row| is_word(row.cells[column])) {
        cause += ", nor is the rest of this column; delete it, or make it the first if it names \
                  the clients";
    } else if is_number(row.cells[column]) {
        cause += " with the decimal mark of this file; --decimal point or --decimal comma sets the \
                  mark, and allows the other between thousands";
    } else {
        if !has_header && row.number == rows[0].number {
            cause += "; if this line is a header, pass --header yes";
        }
        if column == 0 && row.cells.len() > 1 {
            cause += "; if this column names the clients, pass --names yes";
        }
    }
    row.error(column, cause)
}
