//! The rules that search or filter, on more inputs than the general tests can afford.

use byzopt::{Rows, aggregate};

use crate::agreement::agrees;
use crate::inputs::gaussian;
use crate::{distance, spec};

/// Checks `rule` against its twin on seeded inputs of these sizes, few of which may be near ties.
fn agrees_on(rule: &str, sizes: &[(usize, usize)], seeds: u64) {
    let inputs = sizes.iter().flat_map(|&size| (0..seeds).map(move |seed| (size, seed)));
    let compared = inputs.filter(|&((n, f), seed)| {
        let mut data = gaussian::<f64>(n, [1, 2, 5, 30][seed as usize % 4], seed);
        data[seed as usize % n].iter_mut().for_each(|x| *x += (seed % 3 * 4) as f64);
        agrees(&spec(rule), &data, f).unwrap()
    });
    assert!(compared.count() * 10 >= sizes.len() * seeds as usize * 9, "{rule}");
}

#[test]
fn the_cover_search_finds_what_enumeration_finds() {
    agrees_on("mda", &[(3, 1), (9, 4), (13, 3), (14, 6), (16, 7), (30, 2)], 24);
}

#[test]
fn branch_and_bound_finds_what_enumeration_finds() {
    agrees_on("smea", &[(3, 1), (6, 2), (9, 4), (11, 3), (16, 1)], 12);
}

#[test]
fn the_filter_matches_its_twin() {
    agrees_on("caf", &[(3, 1), (9, 4), (25, 7), (40, 3)], 12);
}

#[test]
fn equally_flat_sets_go_to_the_first() {
    for (values, expected) in [([0.0, 1.0, 2.0, 3.0, 4.0], 1.0), ([3.0, 4.0, 0.0, 1.0, 2.0], 3.0)] {
        for rule in ["smea", "mda"] {
            let rows = Rows::from_flat(&values, 5).unwrap();
            assert_eq!(aggregate(&rows, rule, 2).unwrap(), [expected], "{rule}");
        }
    }
}

#[test]
fn attackers_at_every_scale_are_left_out() {
    for (rule, n, f) in [("smea", 25, 7), ("mda", 100, 32), ("caf", 100, 28), ("bulyan", 99, 24)] {
        let mut data = gaussian::<f64>(n, 20, 0);
        for (row, power) in data[..f].iter_mut().zip(1..) {
            row.iter_mut().for_each(|x| *x = (*x + 5.0) * 1e9_f64.powi(power));
        }
        let output = aggregate(&Rows::from_slices(&data).unwrap(), rule, f).unwrap();
        assert!(distance(&output, &[0.0; 20]) < 2.0, "{rule}: {output:?}");
    }
}
