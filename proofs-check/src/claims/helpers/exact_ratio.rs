//! The robustness inequality ‖output − μ_S‖² ≤ κ·V_S of the paper's Definition 2, in rational
//! arithmetic. It shares nothing with the kernel's certificate, so that each can check the other.

use num_rational::BigRational;
use num_traits::Zero;

use super::exact_rows::Row;
use crate::claims::types::*;
use crate::rational::{to_float, whole};

/// The mean μ_S and the variance V_S of the rows of a set S.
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
