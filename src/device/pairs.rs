//! The squared distances between all rows on a device, from their products.
//!
//! The products are seen from the first row, so the distances between rows that are much nearer to
//! each other than to it cancel. Each group of such rows is multiplied again, from a row of its
//! own. Distances to that row never cancel, so every round settles at least one row.

use super::interface::{Centre, Device};
use super::view::View;
use crate::floats::Magnitude;
use crate::passes::Fault;

/// The table of distances. The subtraction magnifies the products' rounding errors by at most
/// `most_cancellation`.
pub(super) fn distances(
    device: &mut dyn Device,
    view: &View,
    most_cancellation: f64,
) -> Result<Vec<Vec<Magnitude>>, Fault> {
    let n = view.n();
    let mut originals = Vec::from_iter((0..n).map(|i| view.first_alike(i)));
    let mut table = vec![vec![None; n]; n];
    let mut groups = vec![Vec::from_iter((0..n).filter(|&i| originals[i] == i))];
    while let Some(group) = groups.pop() {
        let (size, products) =
            (group.len(), device.products(&view.select(&group), Centre::FirstRow)?);
        if !products.iter().all(|product| product.is_finite()) {
            return Err(Fault::NonFinite);
        }
        for (a, b) in (0..size).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let squares = products[a * size + a] + products[b * size + b];
            let square = if a == b { 0.0 } else { squares - 2.0 * products[a * size + b] };
            if a == b || b == 0 || square * most_cancellation >= squares {
                let distance = Some(Magnitude::new(square.max(0.0)));
                (table[group[a]][group[b]], table[group[b]][group[a]]) = (distance, distance);
            }
        }
        groups.extend(unsettled(&table, group));
    }
    // Copies have to tie exactly, so each takes the distances of the first.
    for i in 0..n {
        let is_copy = |&j: &usize| table[originals[i]][j] == Some(Magnitude::ZERO);
        originals[i] = (0..n).find(is_copy).unwrap_or(i);
    }
    let row = |&i: &usize| originals.iter().filter_map(|&j| table[i][j]).collect();
    Ok(originals.iter().map(row).collect())
}

/// The groups of `rows` that distances which are still missing connect.
fn unsettled(table: &[Vec<Option<Magnitude>>], mut rows: Vec<usize>) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    while !rows.is_empty() {
        let (mut group, mut searched) = (vec![rows.remove(0)], 0);
        while let Some(&member) = group.get(searched) {
            group.extend(rows.extract_if(.., |&mut other| table[member][other].is_none()));
            searched += 1;
        }
        groups.extend((group.len() > 1).then_some(group));
    }
    groups
}
