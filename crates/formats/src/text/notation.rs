//! Decimal points and decimal commas.

use super::cell::{self, is_whole};

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

/// How a file writes its numbers.
#[derive(Clone, Copy)]
pub struct Notation {
    pub mark: Mark,
    /// Whether the other mark may stand between thousands.
    pub grouped: bool,
}

impl Mark {
    /// Whether `cell` is a number with this mark, and perhaps the other between thousands.
    pub(super) fn reads(self, cell: &str) -> bool {
        Notation { mark: self, grouped: true }.read(cell).is_some()
    }
}

impl Notation {
    /// An empty cell is NaN.
    pub fn read(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self.mark == Mark::Point { ('.', ',') } else { (',', '.') };
        if cell.is_empty() {
            return Some(f64::NAN);
        }
        if let Ok(value) = cell.parse()
            && (mark == '.' || !cell.contains('.'))
        {
            return Some(value);
        }
        if let Some(value) = cell::non_finite(cell) {
            return Some(value);
        }
        // French and Swiss spreadsheets group thousands with marks that mean nothing else.
        let integer = cell.split(mark).next().unwrap_or(cell);
        let gaps = ['\u{a0}', '\u{202f}', '\'', '’'];
        if let Some(gap) = gaps.into_iter().find(|&gap| is_grouped(integer, gap)) {
            return self.read(&(integer.replace(gap, "") + &cell[integer.len()..]));
        }
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let misplaced = whole.contains(other) && !(self.grouped && is_grouped(whole, other));
        // `1,` is a number and a separator.
        if misplaced || fraction.contains(other) || cell.ends_with(',') {
            return None;
        }
        let standard = |character| match character {
            _ if character == other => None,
            ',' => Some('.'),
            '−' => Some('-'),
            // Fortran's exponent.
            'D' | 'd' if cell.contains(mark) => Some('e'),
            _ => Some(character),
        };
        cell.chars().filter_map(standard).collect::<String>().parse().ok()
    }
}

/// Whether `text` is an integer with `mark` between its thousands.
pub(super) fn is_grouped(text: &str, mark: char) -> bool {
    let Some((lead, rest)) = text.trim_start_matches(['-', '+', '−']).split_once(mark) else {
        return false;
    };
    let leads = is_whole(lead) && lead.len() <= 3 && !lead.starts_with('0');
    leads && rest.split(mark).all(|group| is_whole(group) && group.len() == 3)
}
