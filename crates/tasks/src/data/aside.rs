//! Setting rows aside, for testing or as a holdout.

use rand::seq::SliceRandom;

use crate::stream::{Purpose, stream};

/// The rows that stay and those set aside, each in order. Every owner gives `part` of its rows,
/// rounded down and spread evenly over its classes. `owners` may be empty. No seed enters, so all
/// runs are scored on the same rows. Each `fold` below 1/`part` takes other rows.
pub(crate) fn set_aside(
    labels: &[u32],
    owners: &[u32],
    (part, fold): (f64, usize),
    purpose: Purpose,
) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(&mut stream(0, purpose));
    order.sort_by_key(|&row| (owners.get(row), labels[row]));
    let mut aside = vec![false; labels.len()];
    let due = |rows: usize| (rows as f64 * part) as usize;
    for owned in order.chunk_by(|&a, &b| owners.get(a) == owners.get(b)) {
        for (seen, &row) in (fold..).zip(owned) {
            aside[row] = due(seen + 1) > due(seen);
        }
    }
    (0..labels.len()).partition(|&row| !aside[row])
}
