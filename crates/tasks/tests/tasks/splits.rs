//! What each split promises.

use std::collections::BTreeSet;

use byzopt_tasks::{DataOptions, Dataset, Error, Problem, Setup, Split, Task};

use crate::npz::{archive, npy};
use crate::{assert_refused, digits, table};

fn setup(split: &str, clients: usize, seed: u64) -> Setup {
    let mut setup = Setup::new(Task::HyperRepresentation, clients);
    (setup.split, setup.seed) = (split.parse().unwrap(), seed);
    setup
}

/// Each client's rows. Checks that no part is empty and no row is dealt twice.
fn dealt(data: &Dataset, setup: &Setup) -> Result<Vec<Vec<usize>>, Error> {
    let (problem, mut seen, mut shares) = (Problem::new(data, setup)?, BTreeSet::new(), Vec::new());
    for share in problem.shares() {
        assert!(!share.training().is_empty() && !share.validation().is_empty());
        shares.push([share.training(), share.validation()].concat());
    }
    assert!(shares.iter().flatten().all(|&row| seen.insert(row)) && shares.len() == setup.clients);
    Ok(shares)
}

fn class_counts(data: &Dataset, rows: &[usize]) -> Vec<usize> {
    let mut counts = vec![0; data.classes().len()];
    rows.iter().for_each(|&row| counts[data.labels()[row] as usize] += 1);
    counts
}

/// A data set whose training rows have exactly these labels.
fn labelled(labels: &[u8]) -> Dataset {
    let rows = npy("|u1", &format!("{},", labels.len()), labels);
    let test = npy("|u1", "1,", &[0]);
    let arrays = [("x", &rows), ("y", &rows), ("x_test", &test), ("y_test", &test)];
    table(archive(&arrays), &DataOptions::default()).unwrap()
}

#[test]
fn every_split_is_seeded_and_reads_what_it_prints() {
    let data = digits();
    for text in [
        "iid",
        "dirichlet(alpha=0.1)",
        "classes(p=3)",
        "shards",
        "shards(count=50,each=4)",
        "long-tail",
        "long-tail(ratio=5)+shards",
    ] {
        assert_eq!(text.parse::<Split>().unwrap().to_string(), text);
        let [first, again, other] =
            [1, 1, 2].map(|seed| dealt(&data, &setup(text, 12, seed)).unwrap());
        assert!(first == again && first != other, "{text}");
    }
    assert_refused("dirichlet(alpha=0)".parse::<Split>(), &["alpha"]);
    assert_refused("dirichelt".parse::<Split>(), &["`dirichlet`?"]);
    assert_refused("iid+shards".parse::<Split>(), &["only `long-tail+`"]);
    assert_refused("classes(q=2)".parse::<Split>(), &["`q`"]);
}

#[test]
fn iid_shares_are_equal_and_halved() {
    let (data, setup) = (digits(), setup("iid", 25, 0));
    assert_eq!((data.labels().len(), data.test_rows()), (1438, 359));
    assert_eq!(dealt(&data, &setup).unwrap().concat().len(), 1438);
    for share in Problem::new(&data, &setup).unwrap().shares() {
        assert!(share.training().len() == 29 && (28..=29).contains(&share.validation().len()));
    }
}

#[test]
fn dirichlet_leaves_no_client_empty_however_skewed() {
    let data = labelled(&[0, 0, 0, 1, 1, 1]);
    for seed in 0..100 {
        for split in ["dirichlet(alpha=0.01)", "dirichlet(alpha=1e-9)"] {
            assert_eq!(dealt(&data, &setup(split, 3, seed)).unwrap().concat().len(), 6);
        }
    }
    assert_refused(dealt(&data, &setup("dirichlet(alpha=0.01)", 7, 0)), &["7 clients", "6 rows"]);
}

#[test]
fn dirichlet_proportions_have_the_right_second_moment() {
    let labels: Vec<u8> = (0..50_000).map(|row| (row % 250) as u8).collect();
    let data = labelled(&labels);
    for alpha in [0.1, 1.0, 10.0] {
        let shares = dealt(&data, &setup(&format!("dirichlet(alpha={alpha})"), 5, 0)).unwrap();
        let counts = shares.iter().flat_map(|rows| class_counts(&data, rows));
        let squares = counts.map(|count| (count as f64 / 200.0).powi(2)).sum::<f64>() / 250.0;
        let expected = (alpha + 1.0) / (5.0 * alpha + 1.0);
        assert!((squares / expected - 1.0).abs() < 0.06, "{squares} against {expected}");
    }
}

#[test]
fn classes_and_shards_give_each_client_few_classes() {
    let data = labelled(&(0..2000).map(|row| (row % 10) as u8).collect::<Vec<_>>());
    let held = |rows: &[usize]| {
        class_counts(&data, rows).into_iter().filter(|&count| count > 0).collect::<Vec<_>>()
    };
    for rows in dealt(&data, &setup("classes(p=2)", 25, 0)).unwrap() {
        assert_eq!(held(&rows), [40, 40]);
    }
    for share in Problem::new(&data, &setup("shards", 25, 0)).unwrap().shares() {
        assert_eq!((share.training().len(), share.validation().len()), (16, 4));
        assert!(held(&[share.training(), share.validation()].concat()).len() <= 2);
    }
    assert_refused(dealt(&data, &setup("classes(p=11)", 2, 0)), &["only 10 classes"]);
    assert_refused(dealt(&data, &setup("shards", 101, 0)), &["raise `count`"]);
}

#[test]
fn the_long_tail_of_mnist_keeps_the_first_rows_of_each_class() {
    let sizes = [5923, 6742, 5958, 6131, 5842, 5421, 5918, 6265, 5851, 5949];
    let labels: Vec<u8> = (0..10).zip(sizes).flat_map(|(class, size)| vec![class; size]).collect();
    let data = labelled(&labels);
    let rows = dealt(&data, &setup("long-tail", 25, 0)).unwrap().concat();
    assert_eq!(class_counts(&data, &rows), [5923, 3597, 2157, 1293, 775, 465, 279, 167, 101, 60]);
    assert_eq!(rows.iter().max(), Some(&(60_000 - 5949 + 59)));
}

#[test]
fn no_client_sees_the_holdout_whatever_the_seed() {
    let data = digits();
    let [first, second] = [0, 1].map(|seed| {
        let mut setup = setup("dirichlet", 5, seed);
        setup.holdout = 0.25;
        BTreeSet::from_iter(dealt(&data, &setup).unwrap().concat())
    });
    assert!(first == second && first.len() == 1438 - 359);
}

#[test]
fn the_client_column_deals_the_rows() {
    let line =
        |row: usize| format!("{},{}.5,{}\n", ["west", "east"][row / 10 % 2], row, row / 10 % 2);
    let text = "client,size,label\n".to_owned() + &(0..30).map(line).collect::<String>();
    let data = table(text, &DataOptions::default()).unwrap();
    assert_eq!(data.clients(), ["east", "west"]);
    let shares = dealt(&data, &setup("by-client", 2, 0)).unwrap();
    assert_eq!([0, 1].map(|client| class_counts(&data, &shares[client])), [[0, 8], [16, 0]]);
    assert_refused(dealt(&data, &setup("by-client", 3, 0)), &["3 clients", "names 2"]);
    assert_refused(dealt(&digits(), &setup("by-client", 3, 0)), &["no client column"]);
}
