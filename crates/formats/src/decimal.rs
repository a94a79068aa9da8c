//! Which decimal mark a file has. The rows vote, so that a few odd ones cannot change the others.

use super::notation::{Mark, Notation, has_both_marks, is_grouped};

/// Which rows count when half of them must show a mark to settle a doubt.
#[derive(Clone, Copy, PartialEq)]
pub enum Voters {
    /// All rows, of which up to `f` are hostile. So more than `f` settle a doubt too.
    Clients {
        f: usize,
    },
    RowsWithMarks,
}

/// A cell, and its place in the caller's terms.
pub type Placed<'a, P> = (P, &'a str);

/// A cell such as `1.250`, whose meaning neither its own row nor the vote settles.
pub enum Doubt<'a, P> {
    /// The chosen mark makes it a fraction.
    Fraction(Placed<'a, P>),
    /// The chosen mark makes it thousands.
    Thousands(Placed<'a, P>),
}

pub struct Verdict<'a, P> {
    pub notation: Notation,
    /// A number with both marks, if one shows that thousands are grouped.
    pub grouping: Option<&'a str>,
    pub doubt: Option<Doubt<'a, P>>,
}

/// The rows that vote for one mark.
struct Tally<'a, P> {
    /// Those with a number that only this mark reads.
    certain: usize,
    /// Those whose every mark could also stand between thousands.
    doubtful: usize,
    first_doubtful: Option<Placed<'a, P>>,
}

/// The mark of the most rows, and of the earlier row in a tie.
pub fn vote<'a, P, Row>(rows: impl Iterator<Item = Row> + Clone, voters: Voters) -> Verdict<'a, P>
where
    Row: Iterator<Item = Placed<'a, P>>,
{
    let none = || Tally { certain: 0, doubtful: 0, first_doubtful: None };
    let (mut points, mut commas) = (none(), none());
    let (mut first_mark, mut electorate) = (None, 0);
    for row in rows.clone() {
        let ballot = ballot(row);
        electorate += usize::from(ballot.is_some() || voters != Voters::RowsWithMarks);
        let Some((mark, doubtful)) = ballot else { continue };
        first_mark.get_or_insert(mark);
        let tally = if mark == Mark::Point { &mut points } else { &mut commas };
        match doubtful {
            None => tally.certain += 1,
            Some(cell) => {
                tally.doubtful += 1;
                tally.first_doubtful.get_or_insert(cell);
            }
        }
    }
    let rank = |tally: &Tally<P>, mark| {
        (tally.certain + tally.doubtful, tally.certain, first_mark == Some(mark))
    };
    let (mark, winner, loser) = match rank(&commas, Mark::Comma) > rank(&points, Mark::Point) {
        true => (Mark::Comma, commas, points),
        false => (Mark::Point, points, commas),
    };
    let is_settled = 2 * winner.certain >= electorate
        || matches!(voters, Voters::Clients { f } if winner.certain > f);
    let doubt =
        loser.first_doubtful.map(Doubt::Thousands).or(winner.first_doubtful.map(Doubt::Fraction));
    let grouping = (rows.flatten().map(|(_, cell)| cell))
        .find(|cell| has_both_marks(cell) && reads(mark, cell));
    Verdict {
        notation: Notation { mark, grouped: grouping.is_some() },
        grouping,
        doubt: doubt.filter(|_| !is_settled),
    }
}

/// The mark that a row has when read alone, and the cell that suggests it if none proves it.
fn ballot<'a, P>(
    row: impl Iterator<Item = Placed<'a, P>>,
) -> Option<(Mark, Option<Placed<'a, P>>)> {
    let mut suggested = None;
    for (place, cell) in row.filter(|(_, cell)| cell.contains(['.', ','])) {
        let (mark, character) =
            if cell.contains('.') { (Mark::Point, '.') } else { (Mark::Comma, ',') };
        if is_grouped(cell, character) && cell.matches(character).count() == 1 {
            suggested.get_or_insert((mark, Some((place, cell))));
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
