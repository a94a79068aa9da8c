//! A text with its separator, and its lines.

use super::lines::{Line, SPACES, is_comment, record};
use super::notation::Mark;
use super::separator;
use crate::wording::skipped;

/// What the rows hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Numbers, perhaps after a name. Up to this many rows are hostile, so all rows vote.
    Numbers { hostile: usize },
    /// Words or numbers in any column, all from one trusted source.
    Mixed,
}

/// A text whose separator is known.
pub struct Sheet<'a> {
    pub text: &'a str,
    pub separator: char,
    /// Whether the first line gives the separator, as in `sep=;`.
    pub is_declared: bool,
    pub(super) content: Content,
    pub(super) mark: Option<Mark>,
}

impl<'a> Sheet<'a> {
    /// `mark` is the decimal mark, if the user has given one.
    pub fn new(text: &'a str, content: Content, mark: Option<Mark>) -> Self {
        let declared = separator::declared(text);
        let separator = declared.unwrap_or_else(|| match content {
            Content::Numbers { .. } => separator::detect(text, mark),
            Content::Mixed => separator::detect_among_words(text),
        });
        Self { text, separator, is_declared: declared.is_some(), content, mark }
    }

    /// About how many cells there are, found without the memory that splitting takes.
    pub fn cell_count(&self) -> usize {
        match self.separator {
            SPACES => self.text.split_ascii_whitespace().count(),
            separator => self.text.matches(separator).count() + self.text.lines().count(),
        }
    }

    /// The lines that are neither blank nor comments.
    pub fn lines(&self, notes: &mut Vec<String>) -> Vec<Line<'a>> {
        let (mut lines, mut comments, mut blanks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut text, mut number) = (self.text, 1);
        while !text.is_empty() {
            let (line, mut rest) = text.split_once('\n').unwrap_or((text, ""));
            if self.is_declared && number == 1 {
                notes.push("skipped line 1, which declares the separator".into());
            } else if line.trim().is_empty() && !(self.separator == '\t' && line.contains('\t')) {
                blanks.push(number);
            } else if is_comment(line) {
                comments.push(number);
            } else {
                let cells;
                (cells, rest) = record(text, self.separator);
                let whole = text[..text.len() - rest.len()].trim_end_matches('\n');
                lines.push(Line { number, text: whole.trim(), cells, margin: 0 });
                number += whole.matches('\n').count();
            }
            (text, number) = (rest, number + 1);
        }
        blanks.retain(|&blank| lines.last().is_some_and(|last| blank < last.number));
        notes.extend(skipped("comment line", &comments));
        notes.extend(skipped("blank line", &blanks));
        lines
    }
}
