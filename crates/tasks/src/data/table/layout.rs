//! Which lines of a text table are titles, the header, rows and the footer.

use std::collections::BTreeMap;

use byzopt_formats::text::{Kind, Line, SPACES, Sheet, all_floats, counts, kind, record};
use byzopt_formats::wording::{count, quote, skipped};

use super::names::{CLIENT_NAMES, LABEL_NAMES, position_of};
use crate::data::options::DataOptions;

/// How many of the last lines show which columns hold numbers.
const SAMPLE: usize = 50;
const SUMMARIES: [&str; 9] =
    ["total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "ergebnis"];
/// Longer footers are left to be refused as rows.
const LONGEST_FOOTER: usize = 10;

/// At least one row, each of at least `width` cells, of which any further ones are empty.
pub(super) struct Layout<'a> {
    /// `width` of them, or none.
    pub(super) headings: Vec<&'a str>,
    pub(super) rows: Vec<Line<'a>>,
    pub(super) width: usize,
}

pub(super) fn find<'a>(
    sheet: &Sheet<'a>,
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Layout<'a>, String> {
    let mut lines = sheet.lines(notes);
    skip(&mut lines, "empty", notes, |line| line.filled() == 0);
    if lines.is_empty() {
        return Err("the file is empty: it has no rows".into());
    }
    let numeric = numeric_columns(&lines);
    let start = lines.iter().position(|line| is_row(line, &numeric));
    let start = start.ok_or("the file has no row with a number")?;
    let mut rows = lines.split_off(start);
    let mut width = numeric.len();

    let is_full =
        |line: &Line| line.cells.len() + 1 >= width && 2 * line.filled() > rows[0].filled();
    let named = lines.iter().position(|line| is_full(line) && names_a_role(line, &rows, options));
    let header = match named.or_else(|| lines.iter().rposition(is_full)) {
        // Words above the numbers that are not a header can only be a faulty row.
        Some(index) if options.header == Some(false) => {
            rows.insert(0, lines.remove(index));
            None
        }
        Some(index) if named.is_some() || !is_header(&rows, options) => Some(lines.remove(index)),
        Some(_) | None if is_header(&rows, options) => Some(rows.remove(0)),
        None if options.header == Some(true) => Some(rows.remove(0)),
        _ => None,
    };
    skip(&mut lines, "title", notes, |_| true);
    let mut headings = Vec::new();
    if let Some(header) = header {
        notes.push(format!("read line {} as the header: {}", header.number, quote(header.text)));
        skip(&mut rows, "repeated header", notes, |row| {
            header.has(Kind::Word) && row.text == header.text
        });
        headings = header.cells;
        // R leaves out the heading of its row names.
        if headings.len() + 1 == width && rows.iter().any(|row| row.filled() == width) {
            headings.insert(0, "");
        }
    } else if let Some(cells) = commented_header(sheet, rows[0].number, width)
        && options.header.is_none()
    {
        notes.push(format!("read the comment in line {} as the header", rows[0].number - 1));
        headings = cells;
    }
    if rows.is_empty() {
        return Err("the file has a header and no rows".into());
    }

    remove_footer(&mut rows, width, notes);

    let lacks =
        |cells: &[&str], column: usize| cells.get(column).is_none_or(|cell| cell.is_empty());
    let is_unused = |at| lacks(&headings, at) && rows.iter().all(|row| lacks(&row.cells, at));
    while width > 1 && is_unused(width - 1) {
        width -= 1;
    }
    let is_ragged =
        |row: &&Line| row.cells.len() < width || row.cells_from(width).any(|cell| !cell.is_empty());
    if let Some(row) = rows.iter().find(is_ragged) {
        let (line, found) = (row.number, count(row.cells.len(), "cell"));
        return Err(format!("line {line}: this row has {found}, but the others have {width}"));
    }
    if headings.iter().skip(width).any(|name| !name.is_empty()) {
        return Err(format!("the header has {} cells, but the rows have {width}", headings.len()));
    }
    if !headings.is_empty() {
        headings.resize(width, "");
    }
    Ok(Layout { headings, rows, width })
}

fn skip(lines: &mut Vec<Line>, what: &str, notes: &mut Vec<String>, test: impl Fn(&Line) -> bool) {
    let numbers = lines.extract_if(.., |line| test(line)).map(|line| line.number);
    notes.extend(skipped(&format!("{what} line"), &Vec::from_iter(numbers)));
}

/// Takes a spreadsheet's totals and notes off the end of `rows`, which have `width` cells.
fn remove_footer(rows: &mut Vec<Line>, width: usize, notes: &mut Vec<String>) {
    for _ in 0..LONGEST_FOOTER {
        let [others @ .., last] = &rows[..] else { return };
        // Two words cannot be what is left of a row, unless they are its label.
        let is_note = width > 2 && last.filled() == 1 && last.has(Kind::Word);
        let is_mark = |cell: &str| {
            let is_summary = |word: &&str| cell.trim_end_matches(':').eq_ignore_ascii_case(word);
            SUMMARIES.iter().any(is_summary) || is_note && cell.contains(' ')
        };
        let is_unique = |column, cell| others.iter().all(|row| row.cells.get(column) != Some(cell));
        let mut cells = last.cells.iter().enumerate();
        if others.is_empty() || !cells.any(|(at, cell)| is_mark(cell) && is_unique(at, cell)) {
            return;
        }
        notes.push(format!("skipped line {} as a footer: {}", last.number, quote(last.text)));
        rows.pop();
    }
}

/// For each column of the width that most lines have, whether it mostly holds numbers.
fn numeric_columns(lines: &[Line]) -> Vec<bool> {
    let mut tally = BTreeMap::new();
    lines.iter().for_each(|line| *tally.entry(line.cells.len()).or_insert(0_usize) += 1);
    let width = tally.into_iter().max_by_key(|&(_, lines)| lines).map_or(0, |(width, _)| width);
    let is_numeric = |column| {
        let kinds = lines.iter().rev().take(SAMPLE).filter_map(|line| line.cells.get(column));
        let votes = kinds.map(|cell: &&str| match kind(cell) {
            Kind::Number => 1,
            Kind::Empty => 0,
            Kind::Word | Kind::Garbled => -1,
        });
        votes.sum::<i32>() >= 0
    };
    (0..width).map(is_numeric).collect()
}

/// A damaged first row must pass this too, so that it is reported and not skipped as a title.
fn is_row(line: &Line, numeric: &[bool]) -> bool {
    let kinds = || line.cells.iter().zip(numeric).filter(|pair| *pair.1).map(|pair| kind(pair.0));
    let how_many = |wanted| kinds().filter(|&kind| kind == wanted).count();
    let is_full = line.cells.len() == numeric.len() && 2 * line.filled() > numeric.len();
    let (numbers, words) = (how_many(Kind::Number), how_many(Kind::Word));
    numbers > words || is_full && numbers > 0
}

/// Whether a cell is the name of the label or client column, and not one of that column's values.
fn names_a_role(line: &Line, below: &[Line], options: &DataOptions) -> bool {
    let given = [&options.label, &options.client].into_iter().flatten().map(String::as_str);
    let names =
        given.chain(LABEL_NAMES).chain(CLIENT_NAMES).filter(|name| kind(name) == Kind::Word);
    names.filter_map(|name| position_of(&line.cells, &[name])).any(|column| {
        let recurs = |row: &Line| {
            row.text != line.text && row.cells.get(column) == Some(&line.cells[column])
        };
        !below.iter().any(recurs)
    })
}

/// Whether the first of these lines is a header although it holds numbers, as when pandas numbers
/// the columns.
fn is_header(lines: &[Line], options: &DataOptions) -> bool {
    let (top, below) = (&lines[0], &lines[1..]);
    let is_number = |column: &usize| kind(top.cells[*column]) == Kind::Number;
    let columns: Vec<usize> = (0..top.cells.len()).filter(is_number).collect();
    let numbered = columns.len() > 1 && counts(columns.iter().map(|&column| top.cells[column]), 0);
    let has_floats =
        |&column: &usize| all_floats(below.iter().filter_map(|row| row.cells.get(column).copied()));
    let told = || columns.len() > 4 || top.cells[0].is_empty() || columns.iter().any(has_floats);
    options.header != Some(false) && (names_a_role(top, below, options) || numbered && told())
}

/// The cells of a `#` line just above line `first`, which is how NumPy writes a header. It
/// takes the header as one string, whose separator need not be that of the rows.
fn commented_header<'a>(sheet: &Sheet<'a>, first: usize, width: usize) -> Option<Vec<&'a str>> {
    let line = sheet.text.lines().nth(first.checked_sub(2)?)?.strip_prefix('#')?;
    let names_label = |cells: &[&str]| position_of(cells, &LABEL_NAMES).is_some();
    [sheet.separator, ',', ';', SPACES].into_iter().find_map(|tried| {
        let cells = record(line, tried).0;
        let is_plain =
            tried == sheet.separator && cells.iter().all(|cell| kind(cell) == Kind::Word);
        (cells.len() == width && (is_plain || names_label(&cells))).then_some(cells)
    })
}
