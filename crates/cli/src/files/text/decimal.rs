//! Decimal points and decimal commas.

use super::cell::{self, is_whole};
use super::lines::Line;
use super::options::Mark;
use crate::console::quote;
use crate::error::{Error, Result};
use crate::files::Remarks;

/// How a file writes its numbers.
#[derive(Clone, Copy)]
pub struct Notation {
    mark: Mark,
    /// Whether the other mark may stand between thousands.
    grouped: bool,
}

impl Notation {
    pub fn any_reads(cell: &str) -> bool {
        let reads = |mark| Self { mark, grouped: true }.read(cell).is_some();
        reads(Mark::Point) || reads(Mark::Comma)
    }

    /// An empty cell is NaN.
    pub fn read(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self.mark == Mark::Point { ('.', ',') } else { (',', '.') };
        if cell.is_empty() {
            return Some(f64::NAN);
        }
        if let Ok(value) = cell.parse()
            && (mark == '.' || !cell.contains('.'))
        {
            return Some(value);
        }
        if let Some(value) = cell::non_finite(cell) {
            return Some(value);
        }
        // French and Swiss spreadsheets group thousands with marks that mean nothing else.
        let integer = cell.split(mark).next().unwrap_or(cell);
        if let Some(&gap) =
            ['\u{a0}', '\u{202f}', '\'', '’'].iter().find(|&&gap| is_grouped(integer, gap))
        {
            return self.read(&(integer.replace(gap, "") + &cell[integer.len()..]));
        }
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let misplaced = whole.contains(other) && !(self.grouped && is_grouped(whole, other));
        // `1,` is a number and a separator.
        if misplaced || fraction.contains(other) || cell.ends_with(',') {
            return None;
        }
        let standard = |character| match character {
            _ if character == other => None,
            ',' => Some('.'),
            '−' => Some('-'),
            // Fortran's exponent.
            'D' | 'd' if cell.contains(mark) => Some('e'),
            _ => Some(character),
        };
        cell.chars().filter_map(standard).collect::<String>().parse().ok()
    }
}

/// Whether `text` is an integer with `mark` between its thousands.
fn is_grouped(text: &str, mark: char) -> bool {
    let Some((lead, rest)) = text.trim_start_matches(['-', '+', '−']).split_once(mark) else {
        return false;
    };
    let leads = is_whole(lead) && lead.len() <= 3 && !lead.starts_with('0');
    leads && rest.split(mark).all(|group| is_whole(group) && group.len() == 3)
}

fn has_both_marks(cell: &str) -> bool {
    cell.contains(',') && cell.contains('.') && Notation::any_reads(cell)
}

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
            return Err(row.error_at(column, format!("{doubt}; {SETTLE}")));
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
