//! Which character separates the cells. Each line has one vote, however long it is.

use super::cell::{Kind, is_number, kind};
use super::lines::{SPACES, is_comment, record};
use super::notation::Mark;

/// In order of precedence: a comma may be a decimal mark, and a space may be padding.
const CANDIDATES: [char; 5] = ['\t', ';', '|', ',', SPACES];

/// How many lines of a table to judge by. They are taken from the end, away from titles.
const SAMPLE: usize = 20;
/// A row may hold millions of values, so only its opening is judged. The cells end well before
/// the characters do, which keeps a number that was cut in two out of the judgement.
const OPENING_CHARACTERS: usize = 4096;
const OPENING_CELLS: usize = 32;

/// The separator that a first line such as `sep=;` declares, as for Excel.
pub fn declared(text: &str) -> Option<char> {
    let (key, value) = text.lines().next()?.trim_start_matches('"').split_once('=')?;
    let mut characters = value.chars();
    let separator = characters.next().filter(|_| key.eq_ignore_ascii_case("sep"))?;
    // A row whose name begins with `sep=` declares nothing, and nothing may cut numbers in two.
    let is_padding = |c: char| c == separator || c == '"' || CANDIDATES.contains(&c);
    let is_in_numbers = separator.is_alphanumeric() || ".-+−".contains(separator);
    (characters.all(is_padding) && !is_in_numbers).then_some(separator)
}

/// The separator that turns the most lines into rows of numbers.
///
/// Every line votes, since those in any one part of a file of updates may all be hostile.
pub fn detect(text: &str, decimal: Option<Mark>) -> char {
    let comma_is_mark = decimal == Some(Mark::Comma);
    let (mut votes, mut lone_numbers) = ([0_usize; CANDIDATES.len()], 0);
    for line in openings(text) {
        if (comma_is_mark || !line.contains(',')) && is_number(line.trim()) {
            lone_numbers += 1;
        }
        // A line votes for its first reading only. Were `ann;1,5` to vote for the comma as well,
        // one other line could tip the choice.
        let mut first_reading = None;
        for (separator, votes) in CANDIDATES.into_iter().zip(&mut votes) {
            if let Some(cells) = as_row(line, separator) {
                *votes += usize::from(first_reading.as_ref().is_none_or(|first| *first == cells));
                first_reading.get_or_insert(cells);
            }
        }
    }
    let (rows, best) = most_voted(votes);

    // One column: any separator that the lines lack will do.
    let for_one_column = if comma_is_mark { ';' } else { ',' };
    if rows > lone_numbers || rows > 0 && rows == lone_numbers && best != ',' {
        best
    } else if lone_numbers > 0 {
        for_one_column
    } else {
        // Every line is faulty. The likeliest separator puts the error in the right cell.
        let last = openings(text).next().unwrap_or_default();
        let is_used = |&separator: &char| last.contains(separator);
        CANDIDATES.into_iter().find(is_used).unwrap_or(for_one_column)
    }
}

/// The most votes, and the first candidate that has them.
fn most_voted(votes: [usize; CANDIDATES.len()]) -> (usize, char) {
    votes.into_iter().zip(CANDIDATES).rev().max_by_key(|&(votes, _)| votes).unwrap_or((0, ','))
}

/// The first cells, if `separator` splits the line into several numbers, or a name and numbers.
fn as_row(line: &str, separator: char) -> Option<Vec<&str>> {
    if !(line.contains(separator) || separator == SPACES && line.contains('\t')) {
        return None;
    }
    let (mut cells, _) = record(line, separator);
    cells.truncate(OPENING_CELLS);
    let mut kinds = cells.iter().map(|cell| kind(cell)).filter(|&kind| kind != Kind::Empty);
    let (first, second) = (kinds.next(), kinds.next());
    // A garbled first cell may be a name such as `10.0.0.7`, but not if it could be split further.
    let unsplit = first == Some(Kind::Garbled) && cells[0].contains(CANDIDATES);
    let is_row = !unsplit && second == Some(Kind::Number) && kinds.all(|kind| kind == Kind::Number);
    is_row.then_some(cells)
}

/// For tables with words in any column: the separator that most lines with numbers have.
pub fn detect_among_words(text: &str) -> char {
    let choices: Vec<char> = openings(text).take(SAMPLE).filter_map(separator_of).collect();
    let votes = |candidate| choices.iter().filter(|&&choice| choice == candidate).count();
    match most_voted(CANDIDATES.map(votes)) {
        (0, _) => ',',
        (_, best) => best,
    }
}

/// The separator that splits this line into the most numbers.
fn separator_of(line: &str) -> Option<char> {
    let numbers = |separator| {
        // A separator that leaves a number stuck to a stronger one has only cut at decimal commas.
        let is_stuck = |cell: &&str| cell.contains(['\t', ';']) && kind(cell) == Kind::Garbled;
        let (cells, _) = record(line, separator);
        let splits = cells.len() > 1 && !cells.iter().any(is_stuck);
        cells.iter().filter(|cell| splits && is_number(cell)).count()
    };
    // Names and dates hold spaces too, so spaces must give over twice as many numbers.
    let weight = |separator| if separator == SPACES { 1 } else { 2 };
    let (most, best) = most_voted(CANDIDATES.map(|one| weight(one) * numbers(one)));
    (most > 0).then_some(best)
}

/// The lines with content, from the last to the first.
fn openings(text: &str) -> impl Iterator<Item = &str> {
    let has_content = |line: &&str| line.contains(char::is_alphanumeric) && !is_comment(line);
    let lines = text.lines().rev().filter(has_content);
    lines.map(|line| line.char_indices().nth(OPENING_CHARACTERS).map_or(line, |end| &line[..end.0]))
}
