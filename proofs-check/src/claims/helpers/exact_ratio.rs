//! Definition 2 in rational arithmetic. It shares nothing with the kernel's certificate.

use num_rational::BigRational;
use num_traits::Zero;

use crate::claims::types::*;
use crate::rational::{to_float, whole};

pub(crate) type Row = Vec<BigRational>;

/// Every n up to `most` with every f from 1 that leaves an honest majority.
pub(crate) fn sizes(most: usize) -> impl Iterator<Item = (usize, usize)> {
    (3..=most).flat_map(|n| (1..n.div_ceil(2)).map(move |f| (n, f)))
}

/// Rows of length 1, given as (how many, value).
pub(crate) fn clusters(parts: &[(usize, BigRational)]) -> Vec<Row> {
    parts.iter().flat_map(|(count, value)| vec![vec![value.clone()]; *count]).collect()
}

pub(crate) fn witness(description: String, rows: &[Row]) -> Witness {
    let rows = rows.iter().map(|row| row.iter().map(to_float).collect()).collect();
    Witness::new(description).with_rows(rows)
}

/// Finite floats, without rounding.
pub(crate) fn exactly(values: &[f64]) -> Row {
    values.iter().filter_map(|&value| BigRational::from_float(value)).collect()
}

/// What the library's tuned path returns, for rows that floats hold exactly.
pub(crate) fn on_floats(rule: &str, rows: &[Row], f: usize) -> Fallible<Row> {
    let values: Vec<f64> = rows.iter().flatten().map(to_float).collect();
    Ok(exactly(&byzopt::aggregate(&byzopt::Rows::from_flat(&values, rows.len())?, rule, f)?))
}

/// μ_S and V_S.
pub(crate) fn moments(members: &[Row]) -> (Row, BigRational) {
    let count = whole(members.len());
    let column = |j: usize| members.iter().map(|row| &row[j]).sum::<BigRational>() / &count;
    let mean: Row = (0..members[0].len()).map(column).collect();
    let squares: BigRational = members.iter().map(|row| squared_distance(row, &mean)).sum();
    (mean, squares / count)
}

fn squared_distance(a: &[BigRational], b: &[BigRational]) -> BigRational {
    a.iter().zip(b).map(|(a, b)| (a - b).pow(2)).sum()
}

/// The least κ that an output allows. The order of the variants is that of their size.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ratio {
    Finite(BigRational),
    Unbounded,
}

impl Ratio {
    /// ‖output − μ_S‖²/V_S, with 0/0 as 0.
    pub(crate) fn on(members: &[Row], output: &[BigRational]) -> Self {
        let (mean, variance) = moments(members);
        match squared_distance(output, &mean) {
            error if error.is_zero() => Self::Finite(error),
            _ if variance.is_zero() => Self::Unbounded,
            error => Self::Finite(error / variance),
        }
    }

    /// The greatest over all sets of n − f rows, for small n.
    pub(crate) fn worst(rows: &[Row], output: &[BigRational], f: usize) -> Self {
        let members = |omitted: u32| -> Vec<Row> {
            (0..rows.len()).filter(|i| (omitted >> i) & 1 == 0).map(|i| rows[i].clone()).collect()
        };
        let omissions = (0..1_u32 << rows.len()).filter(|mask| mask.count_ones() as usize == f);
        let mut subsets: Vec<Vec<Row>> = omissions.map(members).collect();
        subsets.sort_unstable();
        subsets.dedup();
        subsets
            .iter()
            .map(|subset| Self::on(subset, output))
            .fold(Self::Finite(whole(0)), Self::max)
    }

    pub(crate) fn finding(&self, what: String, relation: Relation, kappa: &BigRational) -> Finding {
        match self {
            Self::Finite(ratio) => Finding::exact(what, ratio, relation, kappa),
            Self::Unbounded => Finding::new(what, f64::INFINITY, relation, to_float(kappa)),
        }
    }
}

/// Sums up one exact comparison for each of many cases: the number that fail has to be 0.
pub(crate) fn no_exceptions(what: &str, passes: &[bool]) -> Finding {
    let failures = passes.iter().filter(|&&passes| !passes).count();
    let what = format!("of {} cases, those in which {what}", passes.len());
    Finding::exact(what, &whole(failures), Relation::Equal, &whole(0))
}
