//! The checks shared by the rules that drop the q smallest and q largest values of each column.

use byzopt::RuleSpec;
use num_rational::BigRational;
use rand::RngExt;

use super::exact_ratio::Ratio;
use super::exact_rows::{Row, clusters, sizes, witness};
use crate::claims::types::*;
use crate::rational::{to_float, whole};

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
    pub(crate) fn check(&self, trial: Trial) -> Checked {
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
        let mut findings = vec![
            ratio.finding(what, Equal, &(self.kappa)(n, f)),
            Finding::no_exceptions("the witness misses κ", &attained),
            Finding::no_exceptions("the library states another κ", &stated),
        ];
        findings.extend(self.upper_bounds(trial)?);
        let zeros = (self.trimmed)(n, f);
        let description = format!("{rule}, f={f}: {zeros} rows at 0 and {} at 1", n - zeros);
        Ok(Observations { findings, witness: Some(witness(description, &rows)) })
    }

    /// The worst ratio over all subsets, of every column on the grid and of random rows.
    pub(crate) fn upper_bounds(&self, trial: Trial) -> Fallible<Vec<Finding>> {
        let (rule, mut rng) = (self.rule.parse::<RuleSpec>()?, trial.rng());
        let bound = |(n, f): (usize, usize)| {
            let mut row = || (0..3).map(|_| whole(rng.random_range(0..6_usize).pow(3))).collect();
            let drawn = (0..DRAWS).map(|_| (0..n).map(|_| row()).collect());
            let inputs: Vec<Vec<Row>> = sorted_columns(n, &GRID).into_iter().chain(drawn).collect();
            let mut worst = Ratio::Finite(whole(0));
            for rows in &inputs {
                worst = worst.max(Ratio::worst(rows, &rule.exact(rows, f)?, f));
            }
            let what = format!("worst ratio of {} inputs, n={n}, f={f}", inputs.len());
            Ok(worst.finding(what, AtMost, &(self.kappa)(n, f)))
        };
        ENUMERATED.into_iter().map(bound).collect()
    }
}

/// Every column of `n` of the `values`, up to the order of its rows.
fn sorted_columns(n: usize, values: &[usize]) -> Vec<Vec<Row>> {
    let Some((&first, others)) = values.split_first() else {
        return if n == 0 { vec![Vec::new()] } else { Vec::new() };
    };
    let with_copies = |copies: usize| {
        let head = clusters(&[(copies, whole(first))]);
        sorted_columns(n - copies, others)
            .into_iter()
            .map(move |tail| [head.clone(), tail].concat())
    };
    (0..=n).flat_map(with_copies).collect()
}
