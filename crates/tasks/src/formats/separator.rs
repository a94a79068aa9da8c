//! Which character separates the cells.

use super::cell::{Kind, kind};
use super::lines::{SPACES, is_comment, record};
use super::notation::Mark;

/// In order of precedence: a comma may be a decimal mark, and a space may be padding.
const CANDIDATES: [char; 5] = ['\t', ';', '|', ',', SPACES];

/// How many lines to judge by. They are taken from the end, away from titles.
const SAMPLE: usize = 20;
/// A row may hold millions of values, so only its opening is judged. The cells end well before
/// the characters do, which keeps a number that was cut in two out of the judgement.
const OPENING_CHARACTERS: usize = 4096;
const OPENING_CELLS: usize = 32;

/// The separator that a first line such as `sep=;` declares, as for Excel.
pub fn declared(text: &str) -> Option<char> {
    let (key, value) = text.lines().next()?.trim_start_matches('"').split_once('=')?;
    key.eq_ignore_ascii_case("sep").then(|| value.chars().next())?
}

/// The separator that turns the most lines into rows of numbers.
pub fn detect(text: &str, decimal: Option<Mark>) -> char {
    let sample = sample(text);
    let comma_is_mark = decimal == Some(Mark::Comma);
    let lone_numbers = sample
        .iter()
        .filter(|line| (comma_is_mark || !line.contains(',')) && kind(line.trim()) == Kind::Number)
        .count();
    let score = |separator| sample.iter().filter(|line| is_row(line, separator)).count();
    let scored = CANDIDATES.into_iter().rev().map(|separator| (score(separator), separator));
    let (rows, best) = scored.max_by_key(|&(rows, _)| rows).unwrap_or((0, ','));

    // One column: any separator that the lines lack will do.
    let for_one_column = if comma_is_mark { ';' } else { ',' };
    if rows > lone_numbers || rows > 0 && rows == lone_numbers && best != ',' {
        best
    } else if lone_numbers > 0 {
        for_one_column
    } else {
        // Every line is faulty. The likeliest separator puts the error in the right cell.
        let is_used =
            |&separator: &char| sample.first().is_some_and(|line| line.contains(separator));
        CANDIDATES.into_iter().find(is_used).unwrap_or(for_one_column)
    }
}

fn opening(line: &str) -> &str {
    line.char_indices().nth(OPENING_CHARACTERS).map_or(line, |(end, _)| &line[..end])
}

/// Whether `separator` splits the line into several numbers, or a name and numbers.
fn is_row(line: &str, separator: char) -> bool {
    let (cells, _) = record(line, separator);
    let mut kinds =
        cells.iter().take(OPENING_CELLS).map(|cell| kind(cell)).filter(|&kind| kind != Kind::Empty);
    let (first, second) = (kinds.next(), kinds.next());
    // A garbled first cell may be a name such as `10.0.0.7`, but not if it could be split further.
    let unsplit = first == Some(Kind::Garbled) && cells[0].contains(CANDIDATES);
    !unsplit && second == Some(Kind::Number) && kinds.all(|kind| kind == Kind::Number)
}

/// For tables with words in any column: the separator that sets the most numbers free.
pub fn detect_among_words(text: &str) -> char {
    let sample = sample(text);
    let numbers = |separator| {
        // A separator that leaves a number stuck to a stronger one has only cut at decimal commas.
        let rows = sample.iter().map(|line| record(line, separator).0);
        let rows = rows.filter(|cells| {
            let is_stuck = |cell: &&str| cell.contains(['\t', ';']) && kind(cell) == Kind::Garbled;
            cells.len() > 1 && !cells.iter().any(is_stuck)
        });
        rows.flatten().filter(|cell| kind(cell) == Kind::Number).count()
    };
    let usual = CANDIDATES.into_iter().rev().filter(|&separator| separator != SPACES);
    let scored = usual.map(|separator| (numbers(separator), separator));
    match scored.max_by_key(|&(numbers, _)| numbers) {
        Some((most, best)) if 2 * most >= numbers(SPACES) && most > 0 => best,
        _ if numbers(SPACES) > 0 => SPACES,
        _ => ',',
    }
}

fn sample(text: &str) -> Vec<&str> {
    let has_content = |line: &&str| line.contains(char::is_alphanumeric) && !is_comment(line);
    text.lines().rev().filter(has_content).take(SAMPLE).map(opening).collect()
}
