//! Every subset, at a constant cost for each.
//!
//! A subset is fixed by the f rows that it leaves out, chosen in ascending order. Sums are only
//! ever added to: subtracting a huge row's share would wipe out the rest.

use super::worst::{Sums, Worst};
use crate::error::Error;
use crate::floats::Magnitude;
use crate::memory;

const ZERO: Magnitude = Magnitude::ZERO;

pub(super) fn all_subsets(worst: &mut Worst) -> Result<(), Error> {
    let (n, f) = (worst.n(), worst.n() - worst.size());
    if f == 0 {
        // The only subset is the one that `worst` starts with.
        return Ok(());
    }
    // With f = 1 only the first list is read, and keeping them all would take O(n²) memory.
    let mut tails = memory::with_capacity(if f == 1 { n } else { n * (n + 1) / 2 })?;
    let (mut list, mut whole) = (Vec::new(), Sums { to_output: ZERO, pairs: ZERO });
    for first in (0..n).rev() {
        let to_output = worst.table.get(first, n);
        let distances: Vec<Magnitude> = (first + 1..n).map(|j| worst.table.get(first, j)).collect();
        let mut without = vec![ZERO; distances.len()];
        leave_one_out(&distances, &mut without);
        let extend = |(tail, distances): (&Sums, Magnitude)| Sums {
            to_output: tail.to_output + to_output,
            pairs: tail.pairs + distances,
        };
        list = [whole].into_iter().chain(list.iter().zip(without).map(extend)).collect();
        whole = extend((&whole, distances.into_iter().sum()));
        if f > 1 || first == 0 {
            tails.extend(&list);
        }
    }
    let mut walk = Walk { worst, tails, omitted: Vec::new(), spare: vec![ZERO; n] };
    walk.descend(0, Sums { to_output: ZERO, pairs: ZERO }, &mut memory::filled(ZERO, n * f)?);
    Ok(())
}

/// Writes, for each term, the sum of all the others.
fn leave_one_out(terms: &[Magnitude], sums: &mut [Magnitude]) {
    let (mut before, mut after) = (ZERO, ZERO);
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = before;
        before += term;
    }
    for (sum, &term) in sums.iter_mut().zip(terms).rev() {
        *sum += after;
        after += term;
    }
}

struct Walk<'w, 'a> {
    worst: &'w mut Worst<'a>,
    /// A list for each p, from the last row to the first. Its entry k holds the sums of the rows
    /// from p on, without row p + k.
    tails: Vec<Sums>,
    omitted: Vec<usize>,
    spare: Vec<Magnitude>,
}

impl Walk<'_, '_> {
    /// Visits the subsets that agree with `omitted` on the rows before `first`, whose members have
    /// the sums `kept`. `distances` has n entries for each row still to omit. In the first n, entry
    /// j is the sum of row j's squared distances to those members.
    fn descend(&mut self, first: usize, mut kept: Sums, distances: &mut [Magnitude]) {
        let (n, table) = (self.worst.n(), self.worst.table);
        let (distances, deeper) = distances.split_at_mut(n);
        if deeper.is_empty() {
            return self.omit_last(first, kept, &distances[first..]);
        }
        for row in first..n - deeper.len() / n {
            deeper[row + 1..n].copy_from_slice(&distances[row + 1..]);
            self.omitted.push(row);
            self.descend(row + 1, kept, deeper);
            self.omitted.pop();

            kept.to_output += table.get(row, n);
            kept.pairs += distances[row];
            (row + 1..n).for_each(|j| distances[j] += table.get(row, j));
        }
    }

    fn omit_last(&mut self, first: usize, kept: Sums, distances: &[Magnitude]) {
        let n = self.worst.n();
        leave_one_out(distances, &mut self.spare[..distances.len()]);
        // The lists for the rows before `first` come after its own, and have n, n − 1, … entries.
        let end = self.tails.len() - first * (2 * n + 1 - first) / 2;
        let tails = &self.tails[end - (n - first)..end];
        let counts = self.worst.counts;
        let total = n as f64 - self.omitted.iter().map(|&row| counts[row]).sum::<f64>();
        for (k, (tail, &between)) in tails.iter().zip(&self.spare).enumerate() {
            let to_output = kept.to_output + tail.to_output;
            let sums = Sums { to_output, pairs: kept.pairs + between + tail.pairs };
            let is_member = |i: &usize| *i != first + k && !self.omitted.contains(i);
            self.worst
                .offer(sums, total - counts[first + k], || (0..n).filter(is_member).collect());
        }
    }
}
