//! The checks shared by the rules that drop the q smallest and q largest values of each column.

use byzopt::RuleSpec;
use itertools::Itertools;
use num_rational::BigRational;
use rand::RngExt;

use super::exact_ratio::{Ratio, sizes};
use crate::claims::types::{AtMost, Equal, Fallible, Trial};
use crate::rational::{Row, clusters, to_float, whole};

/// Uneven steps and a far value, so that columns have ties, skew and outliers.
const GRID: [usize; 5] = [0, 1, 2, 5, 1000];
const ENUMERATED: [(usize, usize); 5] = [(3, 1), (4, 1), (5, 2), (6, 1), (7, 2)];
const DRAWS: usize = 10;

/// A rule, its q for given n and f, and the κ claimed for it.
pub(crate) struct Trimming {
    pub(crate) rule: &'static str,
    pub(crate) trimmed: fn(n: usize, f: usize) -> usize,
    pub(crate) kappa: fn(n: usize, f: usize) -> BigRational,
}

impl Trimming {
    /// q rows at 0 and the others at 1, and the ratio on the first n − f of them.
    pub(crate) fn extreme(&self, n: usize, f: usize) -> Fallible<(Vec<Row>, Ratio)> {
        let zeros = (self.trimmed)(n, f);
        let rows = clusters(&[(zeros, whole(0)), (n - zeros, whole(1))]);
        let ratio = Ratio::on(&rows[..n - f], &self.rule.parse::<RuleSpec>()?.exact(&rows, f)?);
        Ok((rows, ratio))
    }

    /// Checks that κ is never exceeded, that it is attained, and that the library states it.
    pub(crate) fn check(&self, trial: &mut Trial) -> Fallible {
        let rule: RuleSpec = self.rule.parse()?;
        let (mut attained, mut stated) = (Vec::new(), Vec::new());
        for (n, f) in sizes(30) {
            let kappa = (self.kappa)(n, f);
            stated.push(rule.guarantee(n, f)?.kappa() == Some(to_float(&kappa)));
            attained.push(self.extreme(n, f)?.1 == Ratio::Finite(kappa));
        }
        let (n, f) = (25, 7);
        let (rows, ratio) = self.extreme(n, f)?;
        let what = format!("ratio on the witness, n={n}, f={f}");
        trial.expect(&what, ratio, Equal, &(self.kappa)(n, f));
        trial.no_exceptions("the witness misses κ", &attained);
        trial.no_exceptions("the library states another κ", &stated);
        let zeros = (self.trimmed)(n, f);
        let description = format!("{rule}, f={f}: {zeros} rows at 0 and {} at 1", n - zeros);
        trial.witness_rows(&description, &rows);
        self.upper_bounds(trial)
    }

    /// The worst ratio over all subsets, of every column on the grid and of random rows.
    pub(crate) fn upper_bounds(&self, trial: &mut Trial) -> Fallible {
        let (rule, mut rng) = (self.rule.parse::<RuleSpec>()?, trial.rng());
        for (n, f) in ENUMERATED {
            let mut row = || (0..3).map(|_| whole(rng.random_range(0..6_usize).pow(3))).collect();
            let drawn = (0..DRAWS).map(|_| (0..n).map(|_| row()).collect());
            // Each column once, up to the order of its rows.
            let grid = GRID.into_iter().map(|value| vec![whole(value)]);
            let inputs: Vec<Vec<Row>> =
                grid.combinations_with_replacement(n).chain(drawn).collect();
            let mut worst = Ratio::Finite(whole(0));
            for rows in &inputs {
                worst = worst.max(Ratio::worst(rows, &rule.exact(rows, f)?, f));
            }
            let what = format!("worst ratio of {} inputs, n={n}, f={f}", inputs.len());
            trial.expect(&what, worst, AtMost, &(self.kappa)(n, f));
        }
        Ok(())
    }
}
