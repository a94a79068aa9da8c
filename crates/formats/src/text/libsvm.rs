//! Recognising the sparse format of LIBSVM and SVMlight.

use super::cell::is_whole;
use super::lines::is_comment;

/// How many lines to judge by.
const SAMPLE: usize = 50;
/// How many entries of each.
const ENTRIES: usize = 32;

/// Whether most of the first lines read like `1 qid:7 3:0.5 9:2 # a comment`.
pub fn is_sparse(text: &str) -> bool {
    let lines = text.lines().filter(|line| !is_comment(line));
    let uncommented = lines.map(|line| line.split_once('#').map_or(line, |(before, _)| before));
    // A row of zeros is its label alone, which shows nothing.
    let telling = uncommented.filter(|line| line.split_ascii_whitespace().nth(1).is_some());
    let votes: Vec<bool> = telling.take(SAMPLE).map(is_sparse_row).collect();
    let sparse = votes.iter().filter(|&&vote| vote).count();
    sparse > 0 && 2 * sparse >= votes.len()
}

fn is_sparse_row(line: &str) -> bool {
    let mut cells = line.split_ascii_whitespace();
    // Commas join several labels. In a CSV row that ends in a time of day they join other things.
    let is_label = |cell: &str| {
        !cell.contains([',', ';', '|'])
            || cell.split(',').all(|label| is_whole(label.trim_start_matches(['-', '+'])))
    };
    cells.next().is_some_and(is_label) && cells.take(ENTRIES).all(is_entry)
}

/// LIBFFM puts a field before the index: `2:7:0.5`.
fn is_entry(cell: &str) -> bool {
    match cell.rsplit_once(':') {
        Some(("qid" | "sid" | "cost", _)) => true,
        Some((index, value)) => index.split(':').all(is_whole) && value.parse::<f64>().is_ok(),
        None => false,
    }
}
