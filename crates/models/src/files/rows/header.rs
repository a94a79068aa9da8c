//! Where the clients begin: below the titles and the header.

use byzopt_formats::text::{
    Kind, Line, SPACES, all_floats, counts, is_number, is_whole, is_word, kind,
};
use byzopt_formats::wording::{list, quote, skipped};
use byzopt_formats::{Error, Result};

use super::names::{is_label, labels_after_first, most_count};
use super::reading::Reading;
use crate::vote::most;

/// The header, if there is one, and the clients' lines. The table is `width` cells wide.
pub(super) fn split<'a>(
    lines: &'a [Line<'a>],
    width: usize,
    separator: char,
    reading: &mut Reading,
) -> Result<(Option<&'a Line<'a>>, Vec<&'a Line<'a>>)> {
    let given = reading.options.header;
    let preamble = &lines[..lines.iter().take_while(|line| !is_surely_data(line, width)).count()];
    let body = if preamble.len() < lines.len() { &lines[preamble.len()..] } else { lines };
    let numeric = body.iter().filter(|line| line.has(Kind::Number));
    let named = most(numeric.map(|line| is_word(line.cells[0])));

    let mut in_words = preamble.iter().rposition(|line| is_header_in_words(line, width));
    // Of two such lines in a row, the second may be a client whose every value is garbage.
    if let Some(index @ 1..) = in_words
        && given.is_none()
        && if width > 1 { separator != SPACES } else { lines[index].text.split(' ').any(is_number) }
        && is_header_in_words(&lines[index - 1], width)
        && lines[index - 1].number + 1 == lines[index].number
    {
        let column = usize::from(named && width > 1);
        let cell = quote(lines[index].cells[column]);
        let cause =
            format!("{cell} is not a number; if this line is a header too, pass --header yes");
        return Err(lines[index].error(column, cause));
    }
    if given != Some(false) && in_words.is_none() {
        let last = preamble.len().checked_sub(1);
        in_words = last.filter(|&index| is_header_of_r(&lines[index..], width, separator));
    }
    let start = in_words.unwrap_or_else(|| first_after_titles(preamble, width, named));

    let (titles, table) = lines.split_at(start);
    let (worded, gaps): (Vec<_>, Vec<_>) = titles.iter().partition(|line| line.filled() > 0);
    if let Some(first) = worded.first() {
        let numbers: Vec<usize> = worded.iter().map(|line| line.number).collect();
        let place = list("line", &numbers);
        reading.notes.push(format!("skipped {place} as a title: {}", quote(first.text)));
    }
    reading.notes.extend(skipped("empty line", &Vec::from_iter(gaps.iter().map(|gap| gap.number))));

    let Some((top, below)) = table.split_first() else { return Ok((None, Vec::new())) };
    let has_header = match given {
        Some(answer) => answer,
        None => in_words.is_some() || is_header_after_all(top, below, width, named, reading)?,
    };
    if !has_header {
        return Ok((None, table.iter().collect()));
    }
    reading.notes.push(format!("skipped line {} as the header: {}", top.number, quote(top.text)));
    Ok((Some(top), below.iter().collect()))
}

fn tally(line: &Line, first: usize, wanted: Kind) -> usize {
    line.cells_from(first).filter(|cell| kind(cell) == wanted).count()
}

/// A sentence with a number in it, such as `Updates of round 3`.
fn is_prose(line: &Line, width: usize) -> bool {
    line.cells.len() != width && tally(line, 1, Kind::Word) > tally(line, 0, Kind::Number)
}

/// A line that opens with a figure, or has a whole row of numbers, is never skipped as a title.
fn is_surely_data(line: &Line, width: usize) -> bool {
    let opening = line.cells_from(0).map(kind).find(|&kind| kind != Kind::Empty);
    let numbers = tally(line, 0, Kind::Number);
    matches!(opening, Some(Kind::Number | Kind::Garbled))
        || numbers >= (width - 1).max(1) && !is_prose(line, width)
}

fn is_header_in_words(line: &Line, width: usize) -> bool {
    let heads_values = line.cells_from(usize::from(width > 1)).any(|cell| !cell.is_empty());
    line.cells.len() == width && heads_values && !line.has(Kind::Number) && !line.has(Kind::Garbled)
}

/// R's `write.table` numbers the rows, and leaves out the cell above those numbers. It quotes the
/// headings and the row numbers, unless told not to.
fn is_header_of_r(table: &[Line], width: usize, separator: char) -> bool {
    let [top, below @ ..] = table else { return false };
    let is_quoted = |line: &Line| line.text.starts_with('"');
    let has_quoted_names = most(below.iter().map(|row| is_quoted(row) && !row.text.ends_with('"')));
    // A title has spaces too, or is a single cell.
    let is_no_title = separator != SPACES && width > 2;
    top.cells.len() + 1 == width
        && tally(top, 0, Kind::Word) == top.cells.len()
        && (is_quoted(top) && has_quoted_names
            || is_no_title
                && below.len() > 2
                && most_count(below.iter().map(|row| row.cells[0]), 1))
}

/// The index of the first line that could be a client, however faulty, when no header shows it.
fn first_after_titles(preamble: &[Line], width: usize, named: bool) -> usize {
    let could_be_client = |line: &Line| {
        let has_figures =
            line.has(Kind::Number) || line.has(Kind::Garbled) && line.cells.len() == width;
        let bare_name = named && line.cells.len() == width && line.filled() == 1;
        let spans = line.cells.len() == width && line.cells.last() != Some(&"");
        bare_name || has_figures && (named || spans) && !is_prose(line, width)
    };
    let first = preamble.iter().position(could_be_client).unwrap_or(preamble.len());
    // Empty rows at the very top may be clients; below a title they are its margin.
    if preamble[..first].iter().all(|line| line.filled() == 0) && !named { 0 } else { first }
}

/// Whether a first line that could be a client is a header, as when pandas numbers the columns.
fn is_header_after_all(
    top: &Line,
    below: &[Line],
    width: usize,
    named: bool,
    reading: &mut Reading,
) -> Result<bool> {
    let doubt = format!("{} may be a header or a client", quote(top.text));
    let stop = || {
        let cause = format!("{doubt}; pass --header yes to skip it, or --header no to keep it");
        Err(Error::new(cause).at_line(top.number))
    };
    if below.is_empty() {
        return Ok(false);
    }
    let first_column = || below.iter().map(|line| line.cells[0]).filter(|cell| !cell.is_empty());
    let labelled = named || most_count(first_column(), 0);

    let corner = kind(top.cells[0]);
    let first = if corner == Kind::Number { 0 } else { 1 + labels_after_first(top) };
    let columns = top.cells.len().saturating_sub(first);
    let numbered =
        [0, 1].into_iter().find(|&from| columns > 0 && counts(top.cells_from(first), from));
    let Some(from) = numbered else {
        // A spreadsheet pads a title to the table's width, so that it looks like a bare name.
        return if corner == Kind::Word && named && top.filled() == 1 { stop() } else { Ok(false) };
    };
    let filled = below.iter().filter(|row| row.filled() > 0);
    let stands_out = most(filled.map(|row| all_floats(row.cells_from(first))));
    let is_header = match corner {
        Kind::Word => is_label(top.cells[0]),
        Kind::Empty => labelled || stands_out && most(first_column().map(is_whole)),
        // A header may leave out the cell above the names.
        Kind::Number => from == 0 && labelled && columns + 1 == width,
        Kind::Garbled => false,
    };
    if is_header {
        return Ok(true);
    }
    // A lone 0 is a common value, but not among floats that a program wrote in full.
    let is_in_full = |line: &Line| line.cells.iter().all(|cell| cell.len() > 8);
    let telling = columns > 1 || corner == Kind::Number && most(below.iter().map(is_in_full));
    if corner == Kind::Empty || from == 0 && stands_out && telling {
        return stop();
    }
    if from == 0 || stands_out && telling {
        reading.warnings.push(format!(
            "line {}: {doubt}; read a client. --header no confirms that, --header yes skips it",
            top.number
        ));
    }
    Ok(false)
}
