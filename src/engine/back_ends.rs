//! Every instruction set that this machine has, against the naive rules. Other tests see only the
//! best one.

use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Aggregator, Context, Real, Rows, RuleSpec};

pub(super) fn back_ends() -> Vec<Arch> {
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(Arch::V3));
    all
}

fn check<T: Real>(n: usize, d: usize) {
    // Mixing makes near ties, and the rules that search subsets have no kernels of their own.
    let names =
        "mean cwmed cwtm krum gm tm rfa meamed monna cclip nnm+cwtm nnm+krum nnm+rfa arc+cwtm";
    check_rules::<T>(names, n, d);
}

fn check_rules<T: Real>(names: &str, n: usize, d: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(n as u64);
    let mut data: Vec<Vec<T>> =
        (0..n).map(|_| (0..d).map(|_| T::narrow(rng.random_range(-1.0..1.0))).collect()).collect();
    let wide: Vec<Vec<f64>> = data.iter().map(|r| r.iter().map(|x| x.widen()).collect()).collect();
    data.push(vec![T::zero(); d]);
    data[n][d / 2] = T::nan();
    let (rows, f) = (Rows::from_slices(&data).unwrap(), n / 4);

    for spec in names.split(' ').map(|name| name.parse::<RuleSpec>().unwrap()) {
        let expected = spec.reference(&wide, f).unwrap();
        for arch in back_ends() {
            let (mut rule, mut out) = (Aggregator::<T>::new(&spec), vec![T::zero(); d]);
            rule.scratch.arch = arch;
            let report = rule.aggregate(&rows, &Context::new(f + 1), &mut out).unwrap();
            assert_eq!(report.dropped, [n]);
            for (found, expected) in out.iter().zip(&expected) {
                assert!((found.widen() - expected).abs() < 1e-5, "{spec}, n={n}, d={d}, {arch:?}");
            }
        }
    }
}

#[test]
fn every_back_end_matches_the_naive_rules() {
    for (n, d) in [(3, 5), (7, 1100), (13, 70), (25, 150), (32, 17), (45, 530), (101, 40)] {
        check::<f32>(n, d);
        check::<f64>(n, d);
    }
}

#[test]
fn every_back_end_matches_the_naive_rules_on_long_rows() {
    for (n, d) in [(18, 33_000), (30, 8_200)] {
        check_rules::<f32>("krum nnm+cwtm nnm+krum", n, d);
        check_rules::<f64>("krum nnm+cwtm nnm+krum", n, d);
    }
}

#[test]
fn rows_at_one_place_in_their_pages_give_the_same_bits() {
    let (mut rng, n, d) = (ChaCha8Rng::seed_from_u64(0), 25, 1024);
    let flat: Vec<f32> = (0..n * d).map(|_| rng.random_range(-1.0..1.0)).collect();
    let shifted =
        Vec::from_iter(flat.chunks(d).flat_map(|row| row.iter().chain(&[0.0; 16])).copied());
    let apart = Vec::from_iter(shifted.chunks(d + 16).map(|row| &row[..d]));
    for arch in back_ends() {
        let [crowded, spread] =
            [Rows::from_flat(&flat, n), Rows::from_slices(&apart)].map(|rows| {
                let (mut rule, mut out) =
                    ("cwtm".parse::<Aggregator<f32>>().unwrap(), vec![0.0; d]);
                rule.scratch.arch = arch;
                rule.aggregate(&rows.unwrap(), &Context::new(7), &mut out).map(|_| out).unwrap()
            });
        assert_eq!(crowded, spread);
    }
}
