//! A search for bad subsets, where there are too many to visit.
//!
//! Let λ be a subset's mean squared distance to the output over its variance, and μ its mean. The
//! h rows with the greatest ‖x − output‖² − λ·‖x − μ‖² have a λ that is at least as great, because
//! their variance is at most their mean squared distance to μ. Repeating that climbs to a local
//! maximum. The climbs start from the neighbourhoods of the rows.

use super::worst::{Sums, Worst};
use crate::floats::Magnitude;

const MAX_CLIMB: usize = 30;

/// The number of starts is this over n², within 8..=n.
const BUDGET: usize = 1 << 26;

pub(super) fn promising_subsets(worst: &mut Worst) {
    let (n, table, counts) = (worst.n(), worst.table, worst.counts);
    let starts = (BUDGET / (n * n)).max(8).min(n);
    let by = |key: &dyn Fn(usize) -> Magnitude| {
        let mut order: Vec<usize> = (0..n).collect();
        let count = |i: usize| Magnitude::new(counts[i].max(f64::MIN_POSITIVE));
        order.sort_by_cached_key(|&i| key(i) / count(i));
        order
    };
    let from_output = by(&|i| table.get(i, n));
    for start in 0..starts {
        let centre = from_output[start * n / starts];
        let mut subset = by(&|i| table.get(i, centre));
        subset.truncate(worst.size());
        subset.sort_unstable();
        for _ in 0..MAX_CLIMB {
            match climb(worst, &subset) {
                Some(next) if next != subset => subset = next,
                _ => break,
            }
        }
    }
}

/// Offers `subset` to the record, and returns the next subset of the climb, if a worse one can
/// exist.
fn climb(worst: &mut Worst, subset: &[usize]) -> Option<Vec<usize>> {
    let (n, table, counts) = (worst.n(), worst.table, worst.counts);
    let to_members = table.map_rows(|i| subset.iter().map(|&j| table.get(i, j)).sum::<Magnitude>());
    let pairs = subset.iter().map(|&i| to_members[i]).sum::<Magnitude>() * 0.5;
    let to_output = to_members[n];
    let total: f64 = subset.iter().map(|&i| counts[i]).sum();
    worst.offer(Sums { to_output, pairs }, total, || subset.to_vec());
    if pairs.is_zero() || to_output.is_zero() {
        return None;
    }
    // The criterion divided by E, less a constant: ‖x − μ‖² is the row's entry of
    // `to_members` over h, less V. That last term differs between rows only by their counts.
    let share = |part: Magnitude, whole: Magnitude| (part / whole).to_f64().min(f64::MAX);
    let gain = |i: usize| {
        let spread = share(to_members[i], pairs);
        let gain = share(table.get(i, n), to_output) - spread + (counts[i] - 1.0) / total;
        if spread < f64::MAX { gain } else { f64::MIN }
    };
    let gains: Vec<f64> = (0..n).map(gain).collect();
    let mut next: Vec<usize> = (0..n).collect();
    next.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
    next.truncate(subset.len());
    next.sort_unstable();
    Some(next)
}
