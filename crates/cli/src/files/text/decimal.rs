//! Whether a file of updates has decimal points or decimal commas.

use byzopt_formats::decimal::{Doubt, Verdict, Voters, vote};
use byzopt_formats::lines::Line;
use byzopt_formats::notation::{Mark, Notation};

use super::majority::most;
use crate::files::Remarks;
use byzopt_formats::wording::quote;
use byzopt_formats::{Error, Result};

/// The notation of the values, which start in column `first`.
pub fn notation(
    rows: &[&Line],
    first: usize,
    separator: char,
    given: Option<Mark>,
    f: usize,
    remarks: &mut Remarks,
) -> Result<Notation> {
    const SETTLE: &str = "--decimal point or --decimal comma says which is the decimal mark";
    if let Some(mark) = given {
        return Ok(Notation { mark, grouped: true });
    }
    let cells = rows.iter().map(|&row| {
        row.cells.iter().enumerate().skip(first).map(move |(column, &cell)| ((row, column), cell))
    });
    let Verdict { notation, grouping, doubt } = vote(cells, Voters::Clients { f });
    let two_readings =
        |cell| format!("{} may be a fraction or have its thousands grouped", quote(cell));
    // Semicolons suggest decimal commas, and every other separator decimal points.
    match doubt {
        Some(Doubt::Fraction(((row, _), cell))) if separator == ';' => {
            let (line, doubt) = (row.number, two_readings(cell));
            remarks.warnings.push(format!("line {line}: {doubt}; read a fraction. {SETTLE}"));
        }
        Some(Doubt::Fraction(_)) if notation.mark == Mark::Point => {}
        Some(Doubt::Fraction(((row, column), cell)) | Doubt::Thousands(((row, column), cell))) => {
            return Err(Error::in_cell(row, column, format!("{}; {SETTLE}", two_readings(cell))));
        }
        None if notation.mark == Mark::Comma && grouping.is_none() => {
            remarks.notes.push("read commas as decimal marks".into());
        }
        None => {}
    }
    if let Some(cell) = grouping {
        remarks.notes.push(format!("read thousands as grouped, as in {}", quote(cell)));
    }
    Ok(notation)
}

/// A comma-separated file of lines like `1,5` may instead be one column with decimal commas.
pub fn check_lone_commas(
    lines: &[Line],
    has_header: bool,
    rows: &[&Line],
    remarks: &mut Remarks,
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
    if one_heading || rows.iter().copied().filter(is_pair).any(|row| is_fraction(&row)) {
        let cause = format!("{doubt}; pass --decimal point for two, or --decimal comma for one");
        return Err(Error::new(cause).at_line(example.number));
    }
    if rows.iter().all(could_be_one) {
        remarks.warnings.push(format!(
            "line {}: {doubt}; read two. --decimal point confirms that, --decimal comma reads one",
            example.number
        ));
    }
    Ok(())
}
