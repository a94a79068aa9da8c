//! The reader of cells and numbers, with every choice that depends on what a file holds.

use super::decimal::{Doubt, Verdict, vote};
use super::lines::{self, Line, SPACES};
use super::notation::{Mark, Notation};
use super::separator;
use crate::error::Result;
use crate::wording::quote;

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
    content: Content,
    mark: Option<Mark>,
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
        lines::split(self.text, self.separator, self.is_declared, notes)
    }

    /// How the numbers in these `columns` of `rows` are written, and perhaps a warning.
    ///
    /// A cell such as `1.250` that the rows do not settle is a fraction if its mark is the usual
    /// one: the comma between semicolons, and the point elsewhere. Otherwise it is an error, except
    /// that [`Content::Numbers`] between semicolons are fractions with either mark, and get the
    /// warning. `advice` ends those messages, and tells how to give the mark.
    pub fn notation(
        &self,
        rows: impl Iterator<Item = &'a Line<'a>> + Clone,
        columns: impl Iterator<Item = usize> + Clone,
        advice: &str,
        notes: &mut Vec<String>,
    ) -> Result<(Notation, Option<String>)> {
        if let Some(mark) = self.mark {
            return Ok((Notation { mark, grouped: true }, None));
        }
        let hostile =
            if let Content::Numbers { hostile } = self.content { Some(hostile) } else { None };
        let Verdict { notation, grouping, doubt } = vote(rows, columns, hostile);
        let (has_commas, mut warning) = (notation.mark == Mark::Comma, None);
        if let Some(Doubt { line, column, is_fraction }) = doubt {
            let cell = quote(line.cells[column]);
            let doubt = format!("{cell} may be a fraction or have its thousands grouped");
            if is_fraction && self.separator == ';' && hostile.is_some() {
                warning = Some(format!("line {}: {doubt}; read a fraction. {advice}", line.number));
            } else if !is_fraction || has_commas != (self.separator == ';') {
                return Err(line.error(column, format!("{doubt}; {advice}")));
            }
        }
        if let Some(cell) = grouping.filter(|_| hostile.is_some()) {
            notes.push(format!("read thousands as grouped, as in {}", quote(cell)));
        } else if has_commas && warning.is_none() {
            notes.push("read commas as decimal marks".into());
        }
        Ok((notation, warning))
    }
}
