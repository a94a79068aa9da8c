//! `mda`: minimum diameter averaging, the mean of the n − f rows whose farthest pair is closest.
//!
//! κ = (√r + f·√(2/(n − f)))² with r = f/(n − 2f) (proof in docs/theory/guarantees.md). The rule is
//! from El Mhamdi et al. 2018. Of equally good sets it takes the lexicographically first.
//!
//! A diameter can be had if dropping f rows breaks up every pair that is farther apart: a vertex
//! cover. So the cost, after O(n²d), is exponential in f alone and not in n.
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 5.0, 6.0, 7.0, 20.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "mda", 2)?, [6.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, RuleDefinition};
use super::naive::{self, Number};
use crate::floats::Magnitude;
use crate::guarantee::kappa_lower_bound;
use crate::memory;
use crate::passes::{Pairs, Passes, Point};

/// The search for a cover has up to about 1.47^f branches.
const MAX_F: usize = 32;

pub(super) struct Mda;

impl RuleDefinition for Mda {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        if f > MAX_F {
            return Err(Error::RowCount(format!(
                "`mda` searches subsets of the rows, and its limit is f={MAX_F}, but f={f}"
            )));
        }
        let kappa = kappa_lower_bound(n, f)?.sqrt() + f as f64 * (2.0 / (n - f) as f64).sqrt();
        Ok(Guarantee::at_most(kappa * kappa, "(sqrt(f/(n-2f)) + f sqrt(2/(n-f)))^2"))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let chosen = narrowest(&passes.pairs()?, context.f())?;
        passes.move_to(Point::Mean(&chosen))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        let distances = |a| rows.iter().map(|b| naive::squared_distance(a, b)).collect();
        let table: Vec<Vec<N>> = rows.iter().map(|row| distances(row)).collect();
        let diameter = |subset: &[usize]| {
            let gaps = subset.iter().flat_map(|&i| subset.iter().map(move |&j| (i, j)));
            gaps.map(|(i, j)| table[i][j].clone()).fold(N::zero(), |a, b| if b > a { b } else { a })
        };
        Some(naive::mean_of(rows, &naive::best_subset(rows.len(), rows.len() - f, diameter)))
    }
}

/// The first set of n − f rows with the least diameter.
fn narrowest(pairs: &Pairs, f: usize) -> Result<Vec<usize>, Error> {
    let n = pairs.n();
    // Every set is at least as wide as the tightest ball's radius.
    let (_, floor) = pairs.tightest_ball(n - f);
    let all = (0..n).flat_map(|i| (0..=i).map(move |j| pairs.get(i, j)));
    let mut diameters = memory::collect(all.filter(|&diameter| diameter >= floor))?;
    diameters.sort_unstable();
    let least =
        diameters.partition_point(|&limit| !Conflicts::new(pairs, limit, f).can_be_resolved());

    let mut conflicts = Conflicts::new(pairs, diameters[least], f);
    for row in 0..n {
        if conflicts.degrees[row] > 0 {
            let keeping =
                conflicts.clone().keeping(row).filter(|rest| rest.clone().can_be_resolved());
            conflicts = keeping.or_else(|| conflicts.dropping(row)).expect("a cover exists");
        }
    }
    Ok((0..n).filter(|&row| !conflicts.dropped[row]).take(n - f).collect())
}

/// The pairs of remaining rows that are farther apart than a limit.
#[derive(Clone)]
struct Conflicts<'a> {
    pairs: &'a Pairs,
    limit: Magnitude,
    /// How many more rows may be dropped.
    budget: usize,
    dropped: Vec<bool>,
    /// The number of conflicts that each row is in.
    degrees: Vec<usize>,
}

impl<'a> Conflicts<'a> {
    fn new(pairs: &'a Pairs, limit: Magnitude, budget: usize) -> Self {
        let n = pairs.n();
        let degrees = pairs.map_rows(|i| (0..n).filter(|&j| pairs.get(i, j) > limit).count());
        Self { pairs, limit, budget, dropped: vec![false; n], degrees }
    }

    /// The remaining rows that are too far from `row`.
    fn opponents(&self, row: usize) -> Vec<usize> {
        let is_opponent = |&j: &usize| self.degrees[j] > 0 && self.pairs.get(row, j) > self.limit;
        (0..self.pairs.n()).filter(is_opponent).collect()
    }

    fn dropping(mut self, row: usize) -> Option<Self> {
        self.budget = self.budget.checked_sub(1)?;
        self.opponents(row).into_iter().for_each(|other| self.degrees[other] -= 1);
        (self.dropped[row], self.degrees[row]) = (true, 0);
        Some(self)
    }

    /// Keeps `row` by dropping all its opponents, if the budget allows.
    fn keeping(self, row: usize) -> Option<Self> {
        let opponents = (self.degrees[row] <= self.budget).then(|| self.opponents(row))?;
        opponents.into_iter().try_fold(self, Self::dropping)
    }

    /// Whether the budget is enough to end every conflict.
    fn can_be_resolved(self) -> bool {
        let rows = 0..self.pairs.n();
        let busiest = rows.clone().max_by_key(|&row| self.degrees[row]).unwrap_or(0);
        let count = self.degrees.iter().sum::<usize>() / 2;
        if count == 0 || count > self.budget * self.degrees[busiest] {
            return count == 0;
        }
        // Dropping a row's only opponent is never worse than dropping the row.
        if let Some(row) = rows.into_iter().find(|&row| self.degrees[row] == 1) {
            return self.keeping(row).is_some_and(Self::can_be_resolved);
        }
        self.clone().dropping(busiest).is_some_and(Self::can_be_resolved)
            || self.keeping(busiest).is_some_and(Self::can_be_resolved)
    }
}
