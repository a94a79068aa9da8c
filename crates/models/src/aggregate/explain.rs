//! Who stands out: each client's distance to the result, and its share in it.

use std::slice;

use byzopt::stream::Plan;
use byzopt::{Aggregator, Context};

use super::solution::{FloatsAndResult, IntegerRows, Solution};
use crate::error::Result;
use crate::table::{Floats, Table, TableRows};
use crate::view::Working;

/// Evidence about the clients, with a place for each as given. It is about the floats, or about the
/// integers of an update that has none.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// To the result before it is rounded. It is infinite for a client that was dropped.
    pub distances: Vec<f64>,
    /// The share in the result, averaged over its coordinates. They sum to 1.
    pub influence: Vec<f64>,
}

impl Table<'_> {
    /// `solution` must have plans.
    pub(super) fn explain<T: Working>(&self, solution: &Solution<T>) -> Result<Explanation> {
        let (distances, mut influence) = if self.width() > 0 {
            (
                Plan::distances_to_last_row(&FloatsAndResult(self, solution))?,
                self.influence(solution)?,
            )
        } else {
            let (rows, cwmed) =
                (IntegerRows::new(self, false), "cwmed".parse::<Aggregator<f64>>()?);
            let (_, plan) =
                cwmed.stream(&rows, &Context::new(self.options.f), &|_| (), &|_, _| Ok(()))?;
            (Plan::distances_to_last_row(&IntegerRows::new(self, true))?, plan.influence(&rows)?)
        };
        // Clipping gives some of the weight to nobody, and may give all of it so.
        if !influence.iter().any(|&share| share > 0.0) {
            self.kept().for_each(|client| influence[client] = 1.0);
        }
        let total: f64 = influence.iter().sum();
        influence.iter_mut().for_each(|share| *share /= total);
        Ok(Explanation { distances, influence })
    }

    /// The influence in each rule's columns, times their number.
    fn influence<T: Working>(&self, solution: &Solution<T>) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; self.n];
        let mut add = |plan: &Plan<T>, rows: TableRows, columns: usize| -> Result<()> {
            let shares = plan.influence(&rows)?;
            sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share * columns as f64);
            Ok(())
        };
        for (part, plan) in self.parts().zip(&solution.plans) {
            let mut columns = 0;
            for floats @ Floats { entry, .. } in part {
                match solution.repairs.get(&entry.index) {
                    Some(plan) => {
                        add(plan, TableRows::as_sent(self, slice::from_ref(floats)), entry.width)?
                    }
                    None => columns += entry.width,
                }
            }
            add(plan, TableRows::for_rule(self, part).counted(), columns)?;
        }
        Ok(sums)
    }
}
