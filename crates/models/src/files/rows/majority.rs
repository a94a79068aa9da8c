//! What most rows show. Fewer than half of the clients are hostile, so they cannot fake it.

use byzopt_formats::text::{Line, all_floats, counts};

/// Whether more than half of these are true.
pub(super) fn most(votes: impl IntoIterator<Item = bool>) -> bool {
    votes.into_iter().map(|vote| if vote { 1_isize } else { -1 }).sum::<isize>() > 0
}

/// Whether most of the cells are what they would be in a column that reads `from`, `from` + 1, ...
pub(super) fn most_count<'a>(cells: impl Iterator<Item = &'a str>, from: usize) -> bool {
    most(cells.zip(from..).map(|(cell, index)| counts([cell], index)))
}

/// Whether most rows are written as floats from column `first` on.
pub(super) fn most_are_floats(rows: &[Line], first: usize) -> bool {
    most(rows.iter().filter(|row| row.filled() > 0).map(|row| all_floats(row.cells_from(first))))
}

/// The lower and the upper middle value, which are one if their number is odd.
pub(super) fn middles(values: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    Some((values[values.len().checked_sub(1)? / 2], values[values.len() / 2]))
}
