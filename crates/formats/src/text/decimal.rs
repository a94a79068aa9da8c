//! Which decimal mark a file has. The rows vote, so that a few odd ones cannot change the others.

use super::lines::Line;
use super::notation::{Mark, Notation, is_grouped};
use super::sheet::{Content, Sheet};
use crate::error::Result;
use crate::wording::quote;

/// The rows that vote for one mark.
#[derive(Default)]
struct Tally<'a> {
    all: usize,
    /// Those with a number that only this mark reads.
    certain: usize,
    /// The line and column of the first cell that leaves its row in doubt.
    first_doubtful: Option<(&'a Line<'a>, usize)>,
}

impl<'a> Sheet<'a> {
    /// How the numbers in these `columns` of `rows` are written, and perhaps a warning. The mark is
    /// that of the most rows, and of the earlier row in a tie.
    ///
    /// A cell such as `1.250` is in doubt until half of the rows with a mark prove it. Where some
    /// rows are hostile, it takes half of all rows, or more than the hostile ones.
    ///
    /// A cell in doubt is a fraction if its mark is the usual one: the comma between semicolons,
    /// and the point elsewhere. Otherwise it is an error, except that [`Content::Numbers`] between
    /// semicolons are fractions with either mark, and get the warning. `advice` ends those
    /// messages, and tells how to give the mark.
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
        let (mut points, mut commas, mut first_mark) = (Tally::default(), Tally::default(), None);
        for row in rows.clone() {
            let Some((mark, doubtful)) = mark_of(row, columns.clone()) else { continue };
            first_mark.get_or_insert(mark);
            let tally = if mark == Mark::Point { &mut points } else { &mut commas };
            tally.all += 1;
            tally.certain += usize::from(doubtful.is_none());
            tally.first_doubtful = tally.first_doubtful.or(doubtful.map(|column| (row, column)));
        }
        let rank = |tally: &Tally, mark| (tally.all, tally.certain, first_mark == Some(mark));
        let has_commas = rank(&commas, Mark::Comma) > rank(&points, Mark::Point);
        let (mark, winner, loser) =
            if has_commas { (Mark::Comma, commas, points) } else { (Mark::Point, points, commas) };

        let (proofs, mut warning) = (winner.certain, None);
        let is_settled = match self.content {
            Content::Numbers { hostile } => 2 * proofs >= rows.clone().count() || proofs > hostile,
            Content::Mixed => 2 * proofs >= winner.all + loser.all,
        };
        if !is_settled && let Some((line, column)) = loser.first_doubtful.or(winner.first_doubtful)
        {
            let (cell, is_fraction) = (quote(line.cells[column]), loser.first_doubtful.is_none());
            let doubt = format!("{cell} may be a fraction or have its thousands grouped");
            if is_fraction && self.separator == ';' && self.content != Content::Mixed {
                warning = Some(format!("line {}: {doubt}; read a fraction. {advice}", line.number));
            } else if !is_fraction || has_commas != (self.separator == ';') {
                return Err(line.error(column, format!("{doubt}; {advice}")));
            }
        }

        // Only a number with both marks shows that thousands are grouped.
        let mut cells = rows.flat_map(|row| columns.clone().map(|column| row.cells[column]));
        let grouping =
            cells.find(|cell| cell.contains(',') && cell.contains('.') && mark.reads(cell));
        if let Some(cell) = grouping.filter(|_| self.content != Content::Mixed) {
            notes.push(format!("read thousands as grouped, as in {}", quote(cell)));
        } else if has_commas && warning.is_none() {
            notes.push("read commas as decimal marks".into());
        }
        Ok((Notation { mark, grouped: grouping.is_some() }, warning))
    }
}

/// The mark that a row has when read alone, and the column that suggests it if none proves it.
fn mark_of(row: &Line, columns: impl Iterator<Item = usize>) -> Option<(Mark, Option<usize>)> {
    let mut suggested = None;
    for column in columns.filter(|&column| row.cells[column].contains(['.', ','])) {
        let cell = row.cells[column];
        let (mark, character) =
            if cell.contains('.') { (Mark::Point, '.') } else { (Mark::Comma, ',') };
        if is_grouped(cell, character) && cell.matches(character).count() == 1 {
            suggested.get_or_insert((mark, Some(column)));
            continue;
        }
        match (Mark::Point.reads(cell), Mark::Comma.reads(cell)) {
            (true, false) => return Some((Mark::Point, None)),
            (false, true) => return Some((Mark::Comma, None)),
            _ => {}
        }
    }
    suggested
}
