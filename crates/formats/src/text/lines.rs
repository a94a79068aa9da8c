//! From a line of text to its cells.
//!
//! The csv crate does not serve here. It cannot split at runs of spaces, does not see a quote after
//! padding or a comment after a value, and lets an unclosed quote swallow later rows.

use std::fmt::Display;

use super::cell::{self, Kind};
use crate::error::Error;

/// As a separator, any run of white space.
pub const SPACES: char = ' ';

pub struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
    /// At least one; without their quotes and padding.
    pub cells: Vec<&'a str>,
    /// How many empty cells were taken from the front.
    pub(super) margin: usize,
}

impl<'a> Line<'a> {
    pub fn has(&self, kind: Kind) -> bool {
        self.cells.iter().any(|cell| cell::kind(cell) == kind)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn cells_from(&self, first: usize) -> impl Iterator<Item = &'a str> {
        self.cells.iter().skip(first).copied()
    }

    /// Removes the empty cells before `start` and from `end` on.
    pub fn trim(&mut self, start: usize, end: usize) {
        while self.cells.len() > end && self.cells.last() == Some(&"") {
            self.cells.pop();
        }
        let removable = self.cells.iter().take(start.min(self.cells.len() - 1));
        self.margin = removable.take_while(|cell| cell.is_empty()).count();
        self.cells.drain(..self.margin);
    }

    /// The place in the file of the cell with index `column`, counted from 1.
    pub fn column_number(&self, column: usize) -> usize {
        self.margin + column + 1
    }

    /// An error in the cell with index `column`.
    pub fn error(&self, column: usize, cause: impl Display) -> Error {
        Error::new(cause).at_line(self.number).at_column(self.column_number(column))
    }
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    // A spreadsheet's `#N/A` is a value.
    let first_cell = line.split([',', ';', '|', '\t', ' ']).next().unwrap_or(line);
    ["#", "%", "//", "```"].iter().any(|opening| line.starts_with(opening))
        && cell::non_finite(first_cell).is_none()
}

/// The cells of the first line of `text`, and the text after it. A quoted cell may span lines.
pub fn record(mut text: &str, separator: char) -> (Vec<&str>, &str) {
    let is_padding = |c: char| c.is_whitespace() && c != '\n' && (c != separator || c == SPACES);
    let ends_cell =
        |c: char| c == '\n' || c == separator || separator == SPACES && c.is_ascii_whitespace();
    let mut cells = Vec::new();
    loop {
        text = text.trim_start_matches(is_padding);
        let closed = quoted(text).and_then(|(inside, after)| {
            let after =
                if separator == SPACES { after } else { after.trim_start_matches(is_padding) };
            (after.is_empty() || after.starts_with(ends_cell)).then_some((inside, after))
        });
        let (mut cell, mut rest) =
            closed.unwrap_or_else(|| text.split_at(text.find(ends_cell).unwrap_or(text.len())));
        if closed.is_none()
            && let Some(before) = before_comment(cell, separator)
        {
            (cell, rest) = (before, &rest[rest.find('\n').unwrap_or(rest.len())..]);
        }
        // Trailing spaces open no cell.
        if separator != SPACES || !cell.is_empty() || closed.is_some() || cells.is_empty() {
            cells.push(cell.trim());
        }
        let mut after = rest.chars();
        match after.next() {
            None | Some('\n') => return (cells, after.as_str()),
            Some(_) => text = after.as_str(),
        }
    }
}

/// If `text` opens with a quotation: its inside, where `""` stands for `"`, and what follows.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let (body, mut end) = (&text[1..], 0);
    loop {
        end += body[end..].find(quote)?;
        if !body[end + 1..].starts_with(quote) {
            // Only the double quote is standard enough to be trusted across lines.
            let inside = &body[..end];
            return (quote == '"' || !inside.contains('\n')).then(|| (inside, &body[end + 1..]));
        }
        end += 2;
    }
}

/// The value in a cell such as `1.5 # late`. A name such as `client #3` has no comment.
fn before_comment(cell: &str, separator: char) -> Option<&str> {
    if separator == SPACES && cell == "#" {
        return Some("");
    }
    let (before, _) = cell.split_once('#')?;
    (before.ends_with(char::is_whitespace) && cell::is_number(before.trim())).then_some(before)
}
