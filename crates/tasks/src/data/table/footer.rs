//! What a spreadsheet has below its rows: totals and notes.

use byzopt_formats::text::{Kind, Line};
use byzopt_formats::wording::quote;

const SUMMARIES: [&str; 9] =
    ["total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "ergebnis"];
/// Longer footers are left to be refused as rows.
const MOST_LINES: usize = 10;

/// Takes the footer off `rows`, which have `width` cells.
pub(super) fn remove(rows: &mut Vec<Line>, width: usize, notes: &mut Vec<String>) {
    for _ in 0..MOST_LINES {
        let [others @ .., last] = &rows[..] else { return };
        // Two words cannot be what is left of a row, unless they are its label.
        let is_note = width > 2 && last.filled() == 1 && last.has(Kind::Word);
        let is_mark = |cell: &str| {
            let is_summary = |word: &&str| cell.trim_end_matches(':').eq_ignore_ascii_case(word);
            SUMMARIES.iter().any(is_summary) || is_note && cell.contains(' ')
        };
        let is_unique = |column, cell| others.iter().all(|row| row.cells.get(column) != Some(cell));
        let mut cells = last.cells.iter().enumerate();
        if others.is_empty() || !cells.any(|(at, cell)| is_mark(cell) && is_unique(at, cell)) {
            return;
        }
        notes.push(format!("skipped line {} as a footer: {}", last.number, quote(last.text)));
        rows.pop();
    }
}
