//! Branch and bound for the set of rows whose scatter matrix has the least top eigenvalue.
//!
//! Let G be the Gram matrix of a set's rows as seen from its first. The top eigenvalue is below t
//! exactly if t·(I + 11ᵀ) − G is positive definite. A set's matrix is a corner of its supersets', so
//! one Cholesky factorisation grows along each branch, and shows which rows could still join.

use crate::error::Error;
use crate::memory;
use crate::passes::Pairs;

/// The best set of `size` rows, which must be at least 2.
pub(super) fn best_subset(pairs: &Pairs, size: usize) -> Result<Vec<usize>, Error> {
    let n = pairs.n();
    let (centre, unit) = pairs.tightest_ball(size);
    let mut best = pairs.neighbourhood(centre, size);
    if unit.is_zero() {
        return Ok(best);
    }
    // In this unit the ball's eigenvalue is below `size`, and no set's is below half a distance.
    // So the cap changes only sets that lose anyway.
    let entry = |k: usize| (pairs.get(k / n, k % n) / unit).to_f64().min(8.0 * size as f64);
    let mut search = Search {
        n,
        size,
        distances: memory::collect((0..n * n).map(entry))?,
        bound: 0.0,
        members: Vec::new(),
        factor: memory::filled(0.0, size * n)?,
        pivots: memory::filled(0.0, size * n)?,
    };
    // The ball only sets the first bound: an equally good set may come before it.
    search.bound = search.top_eigenvalue(&best) * (1.0 + 1e-6);
    let mut last = Vec::new();
    while search.complete(&last) {
        last = std::mem::take(&mut search.members);
        search.bound = search.top_eigenvalue(&last) * (1.0 - 2.0 * n as f64 * f64::EPSILON);
        best.clone_from(&last);
    }
    Ok(best)
}

struct Search {
    n: usize,
    size: usize,
    distances: Vec<f64>,
    /// The t that a set has to stay below.
    bound: f64,
    members: Vec<usize>,
    /// For each member but the first, its column of the Cholesky factor, over the later rows.
    factor: Vec<f64>,
    /// For each member, the pivot that each later row would have as the next.
    pivots: Vec<f64>,
}

impl Search {
    /// Extends the members to the first full set below the bound. If they lead `after`, the rest of
    /// which is given, the set has to come after that one.
    fn complete(&mut self, after: &[usize]) -> bool {
        let missing = self.size - self.members.len();
        if missing == 0 {
            return true;
        }
        let next = self.members.last().map_or(0, |last| last + 1);
        let first = after.first().map_or(next, |&row| row + usize::from(missing == 1));
        let mut candidates = (first..self.n).filter(|&row| self.may_join(row)).count();
        for row in first..self.n {
            if candidates < missing {
                break;
            }
            if self.may_join(row) {
                self.join(row);
                if self.complete(after.strip_prefix(&[row]).unwrap_or_default()) {
                    return true;
                }
                self.members.pop();
                candidates -= 1;
            }
        }
        false
    }

    fn may_join(&self, row: usize) -> bool {
        self.members.len().checked_sub(1).is_none_or(|last| self.pivots[last * self.n + row] > 0.0)
    }

    fn join(&mut self, row: usize) {
        let (n, depth, later) = (self.n, self.members.len(), row + 1..self.n);
        self.members.push(row);
        let from_first = &self.distances[self.members[0] * n..][..n];
        let (earlier, pivots) = self.pivots.split_at_mut(depth * n);
        if depth == 0 {
            later.for_each(|j| pivots[j] = 2.0 * self.bound - from_first[j]);
            return;
        }
        let (columns, column) = self.factor.split_at_mut(depth * n);
        let (column, from_row) = (&mut column[later.clone()], &self.distances[row * n..][..n]);
        for (entry, j) in column.iter_mut().zip(later.clone()) {
            *entry = self.bound - 0.5 * (from_first[row] + from_first[j] - from_row[j]);
        }
        for other in columns.chunks_exact(n).skip(1) {
            let factor = other[row];
            column.iter_mut().zip(&other[later.clone()]).for_each(|(a, b)| *a -= factor * b);
        }
        let before = &earlier[(depth - 1) * n..];
        let scale = 1.0 / before[row].sqrt();
        for (entry, j) in column.iter_mut().zip(later) {
            *entry *= scale;
            pivots[j] = before[j] - *entry * *entry;
        }
    }

    /// By bisection, from below, with the very test that the search makes.
    fn top_eigenvalue(&mut self, set: &[usize]) -> f64 {
        let (mut low, mut high) = (0.0, 2.0 * self.size as f64);
        while high - low > f64::EPSILON * high && high > 0.25 {
            self.bound = 0.5 * (low + high);
            let is_below =
                set.iter().all(|&row| self.may_join(row).then(|| self.join(row)).is_some());
            self.members.clear();
            *(if is_below { &mut high } else { &mut low }) = self.bound;
        }
        low
    }
}
