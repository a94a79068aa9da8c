//! Which decimal mark a file has. The rows vote, so that a few odd ones cannot change the others.

use super::lines::Line;
use super::notation::{Mark, Notation, has_both_marks, is_grouped};

/// A cell such as `1.250`, whose meaning neither its own row nor the vote settles.
pub(super) struct Doubt<'a> {
    pub line: &'a Line<'a>,
    pub column: usize,
    /// Whether the chosen mark makes it a fraction, and not thousands.
    pub is_fraction: bool,
}

pub(super) struct Verdict<'a> {
    pub notation: Notation,
    /// A number with both marks, if one shows that thousands are grouped.
    pub grouping: Option<&'a str>,
    pub doubt: Option<Doubt<'a>>,
}

/// The rows that vote for one mark.
#[derive(Default)]
struct Tally<'a> {
    all: usize,
    /// Those with a number that only this mark reads.
    certain: usize,
    /// The line and column of the first cell that leaves its row in doubt.
    first_doubtful: Option<(&'a Line<'a>, usize)>,
}

/// The mark of the most rows, and of the earlier row in a tie.
///
/// Doubts are settled if half of the rows with a mark prove it. Where some rows may be `hostile`,
/// it takes half of all rows, or more than the hostile ones.
pub(super) fn vote<'a>(
    rows: impl Iterator<Item = &'a Line<'a>> + Clone,
    columns: impl Iterator<Item = usize> + Clone,
    hostile: Option<usize>,
) -> Verdict<'a> {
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
    let (mark, winner, loser) = match rank(&commas, Mark::Comma) > rank(&points, Mark::Point) {
        true => (Mark::Comma, commas, points),
        false => (Mark::Point, points, commas),
    };
    let is_settled = match hostile {
        Some(hostile) => 2 * winner.certain >= rows.clone().count() || winner.certain > hostile,
        None => 2 * winner.certain >= winner.all + loser.all,
    };
    let is_fraction = loser.first_doubtful.is_none();
    let doubtful = loser.first_doubtful.or(winner.first_doubtful).filter(|_| !is_settled);
    let mut cells = rows.flat_map(|row| columns.clone().map(|column| row.cells[column]));
    let grouping = cells.find(|cell| has_both_marks(cell) && reads(mark, cell));
    Verdict {
        notation: Notation { mark, grouped: grouping.is_some() },
        grouping,
        doubt: doubtful.map(|(line, column)| Doubt { line, column, is_fraction }),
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
        match (reads(Mark::Point, cell), reads(Mark::Comma, cell)) {
            (true, false) => return Some((Mark::Point, None)),
            (false, true) => return Some((Mark::Comma, None)),
            _ => {}
        }
    }
    suggested
}

fn reads(mark: Mark, cell: &str) -> bool {
    Notation { mark, grouped: true }.read(cell).is_some()
}
