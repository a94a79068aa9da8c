//! Whether a file of updates has decimal points or decimal commas.

use byzopt_tasks::formats::lines::Line;
use byzopt_tasks::formats::notation::{Mark, Notation, has_both_marks, is_grouped};

use crate::console::quote;
use crate::error::{Error, Result};
use crate::files::Remarks;

/// The notation of the values, which start in column `first`. The first mark in the file sets it.
pub fn notation(
    rows: &[&Line],
    first: usize,
    separator: char,
    given: Option<Mark>,
    remarks: &mut Remarks,
) -> Result<Notation> {
    const SETTLE: &str = "--decimal point or --decimal comma says which is the decimal mark";
    if let Some(mark) = given {
        return Ok(Notation { mark, grouped: true });
    }
    let cells = rows.iter().flat_map(|row| {
        row.cells.iter().enumerate().skip(first).map(move |(column, &cell)| (row, column, cell))
    });

    // A number with both marks leaves no doubt: the last is the decimal one.
    if let Some((.., cell)) = cells.clone().find(|(.., cell)| has_both_marks(cell)) {
        let mark = if cell.rfind('.') > cell.rfind(',') { Mark::Point } else { Mark::Comma };
        remarks.notes.push(format!("read thousands as grouped, as in {}", quote(cell)));
        return Ok(Notation { mark, grouped: true });
    }
    let mut marked =
        cells.filter(|(.., cell)| cell.contains(['.', ',']) && Notation::any_reads(cell));
    let Some((row, column, cell)) = marked.next() else {
        return Ok(Notation { mark: Mark::Point, grouped: false });
    };
    let (mark, character) =
        if cell.contains('.') { (Mark::Point, '.') } else { (Mark::Comma, ',') };
    let in_doubt =
        is_grouped(cell, character) && marked.all(|(.., cell)| is_grouped(cell, character));
    let doubt = format!("{} may be a fraction or have its thousands grouped", quote(cell));
    // Semicolons suggest decimal commas, and every other separator decimal points.
    match (mark, separator == ';') {
        (Mark::Comma, false) if in_doubt => {
            return Err(Error::in_cell(row, column, format!("{doubt}; {SETTLE}")));
        }
        (_, true) if in_doubt => {
            remarks
                .warnings
                .push(format!("line {}: {doubt}; read a fraction. {SETTLE}", row.number));
        }
        (Mark::Comma, _) => remarks.notes.push("read commas as decimal marks".into()),
        (Mark::Point, _) => {}
    }
    Ok(Notation { mark, grouped: false })
}

/// A comma-separated file of lines like `1,5` may instead be one column with decimal commas.
pub fn check_lone_commas(
    lines: &[Line],
    has_header: bool,
    rows: &[&Line],
    remarks: &mut Remarks,
) -> Result<()> {
    let one_number = Notation { mark: Mark::Comma, grouped: false };
    let Some(example) = rows.iter().find(|row| row.cells.len() == 2) else { return Ok(()) };
    let labelled_pair = has_header && rows.iter().all(|row| row.cells.len() == 2);
    if labelled_pair || rows.iter().any(|row| one_number.read(row.text).is_none()) {
        return Ok(());
    }
    let doubt = format!("{} may be two values or one with a decimal comma", quote(example.text));
    if rows.iter().any(|row| row.cells.len() == 1) {
        let cause = format!(
            "{doubt}. As two, rows differ in length (line {} has one); for one, pass --decimal comma",
            rows.iter().find(|row| row.cells.len() == 1).map_or(0, |row| row.number)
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
    if one_heading || rows.iter().any(is_fraction) {
        let cause = format!("{doubt}; pass --decimal point for two, or --decimal comma for one");
        return Err(Error::new(cause).at_line(example.number));
    }
    remarks.warnings.push(format!(
        "line {}: {doubt}; read two. --decimal point confirms that, --decimal comma reads one",
        example.number
    ));
    Ok(())
}
