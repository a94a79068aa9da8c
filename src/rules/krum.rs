//! `krum`: the row with the least sum of squared distances to its n − f − 1 nearest others, as the
//! BR-FedBi paper defines it. `variant=blanchard` counts n − f − 2, as Flower does.
//!
//! With h = n − f and m = n − 2f, κ = (√(2h) + √f)²/m, and (√(2h) + √(f + 1))²/(m − 1) for the
//! variant (proofs in docs/guarantees.md). Ties go to the lowest index. Cost: O(n²d).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 1.0, 3.0, 7.0, 8.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "krum", 1)?, [3.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::Entry;
use super::definition::{Outcome, Part, RuleBody, RuleFacts};
use super::naive::{self, Number};
use crate::context::Context;
use crate::engine::pairs::Pairs;
use crate::engine::source::Source;
use crate::error::Error;
use crate::grammar::{argument, format_call};
use crate::guarantee::Guarantee;
use crate::magnitude::{Magnitude, argmin};
use crate::real::Real;

const VARIANTS: [&str; 2] = ["paper", "blanchard"];

pub(super) const ENTRY: Entry = Entry {
    name: "krum",
    build: |call| Ok(Part::rule(Krum { variant: call.choice("variant", &VARIANTS)? })),
};

struct Krum {
    variant: &'static str,
}

impl Krum {
    fn is_blanchard(&self) -> bool {
        self.variant == VARIANTS[1]
    }

    fn neighbours(&self, n: usize, f: usize) -> usize {
        n - f - 1 - usize::from(self.is_blanchard())
    }
}

impl RuleFacts for Krum {
    fn text(&self) -> String {
        format_call(ENTRY.name, &[argument("variant", self.variant, VARIANTS[0])])
    }

    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let honest = n - f;
        // `missed` is the most honest rows that the winner's neighbourhood can lack.
        let kappa = |missed: usize| {
            ((2.0 * honest as f64).sqrt() + (missed as f64).sqrt()).powi(2)
                / (honest - missed) as f64
        };
        if !self.is_blanchard() {
            Ok(Guarantee::at_most(kappa(f), "(sqrt(2(n-f)) + sqrt(f))^2/(n-2f)"))
        } else if n - f < 3 {
            let (rule, needed) = (self.text(), f + 3);
            Err(Error::RowCount(format!("`{rule}` needs {needed} rows for f={f}, but n={n}")))
        } else if n == 2 * f + 1 {
            // f equal attackers are each other's whole neighbourhood, wherever they stand.
            Ok(Guarantee::NotRobust)
        } else {
            Ok(Guarantee::at_most(kappa(f + 1), "(sqrt(2(n-f)) + sqrt(f+1))^2/(n-2f-1)"))
        }
    }
}

impl RuleBody for Krum {
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome {
        let pairs = Pairs::of(source)?;
        let count = self.neighbours(source.n(), context.f());
        let scores: Vec<Magnitude> = pairs.map_rows(|i| {
            let mut nearest: Vec<Magnitude> = pairs.nearest(i, count).iter().map(|n| n.0).collect();
            // Added in order of size, equal distances give equal scores, so a tie stays a tie.
            nearest.sort_unstable();
            nearest.into_iter().sum()
        });
        source.copy_row(argmin(&scores), out);
        Ok(None)
    }

    fn twin<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        let score = |row: &Vec<N>| {
            // The nearest is the row itself, or a copy, and adds nothing.
            let nearest = &naive::by_distance(rows, row)[..=self.neighbours(rows.len(), f)];
            naive::sum(nearest.iter().map(|&j| naive::squared_distance(row, &rows[j])))
        };
        let scores: Vec<N> = rows.iter().map(score).collect();
        Some(rows[naive::ranking(&scores)[0]].clone())
    }
}
