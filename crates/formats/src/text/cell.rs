//! What one cell holds.

use super::notation::Mark;

/// How programs write a value that is missing or undefined, besides `nan`.
const NOT_A_NUMBER: &[&str] = &[
    "na",
    "n/a",
    "<na>",
    "null",
    "none",
    "missing",
    "nan(ind)",
    "nan(snan)",
    "1.#ind",
    "1.#qnan",
    "1.#snan",
    "#n/a",
    "#na",
    "#num!",
    "#div/0!",
    "#value!",
    "#ref!",
];
/// How they write infinity, besides `inf` and `infinity`.
const INFINITY: &[&str] = &["∞", "1.#inf"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    /// In some notation; NaN and infinity count.
    Number,
    /// Meant as a number, such as `1.2.3` or `5%`. It must not pass for a heading or a name.
    Garbled,
    Word,
}

pub fn kind(cell: &str) -> Kind {
    if cell.is_empty() {
        return Kind::Empty;
    }
    if Mark::Point.reads(cell) || Mark::Comma.reads(cell) {
        return Kind::Number;
    }
    let has_letters = cell.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'));
    let has_digits = cell.contains(char::is_numeric);
    let opens_with_digit =
        cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
    let only_figures = has_digits && !has_letters && !cell.starts_with(['e', 'E']);
    if only_figures || opens_with_digit && !cell.contains(' ') { Kind::Garbled } else { Kind::Word }
}

pub fn is_number(cell: &str) -> bool {
    kind(cell) == Kind::Number
}

pub fn is_word(cell: &str) -> bool {
    kind(cell) == Kind::Word
}

/// The value of a spelling of NaN or infinity that Rust does not know.
pub fn non_finite(cell: &str) -> Option<f64> {
    let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
    // Old Windows runtimes pad these to the precision asked for: `1.#INF00`.
    let word = unsigned.trim_end_matches('0');
    let is_in = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_in(INFINITY) {
        return Some(if cell.starts_with(['-', '−']) { -f64::INFINITY } else { f64::INFINITY });
    }
    (is_in(NOT_A_NUMBER) && (word == unsigned || word.contains('#'))).then_some(f64::NAN)
}

/// Digits alone, as an index or a column number is written.
pub fn is_whole(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the cells read `from`, `from` + 1, and so on.
pub fn counts<'a>(cells: impl IntoIterator<Item = &'a str>, from: usize) -> bool {
    cells.into_iter().zip(from..).all(|(cell, index)| is_whole(cell) && cell.parse() == Ok(index))
}

/// Whether these values were written as floats throughout. Bare integers beside them were then
/// written by something else, and are probably labels.
pub fn all_floats<'a>(cells: impl IntoIterator<Item = &'a str>) -> bool {
    let mut filled = cells.into_iter().filter(|cell| !cell.is_empty()).peekable();
    filled.peek().is_some() && filled.all(|cell| !is_whole(cell.trim_start_matches(['-', '+'])))
}
