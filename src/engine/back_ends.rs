//! Every instruction set that this machine has, against the naive rules. Other tests see only the
//! best one.

use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Aggregator, Context, Real, Rows, RuleSpec};

fn back_ends() -> Vec<Arch> {
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(Arch::V3));
    all
}

fn check<T: Real>(n: usize, d: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(n as u64);
    let mut data: Vec<Vec<T>> =
        (0..n).map(|_| (0..d).map(|_| T::narrow(rng.random_range(-1.0..1.0))).collect()).collect();
    let wide: Vec<Vec<f64>> = data.iter().map(|r| r.iter().map(|x| x.widen()).collect()).collect();
    data.push(vec![T::zero(); d]);
    data[n][d / 2] = T::nan();
    let (rows, f) = (Rows::from_slices(&data).unwrap(), n / 4);

    // Mixing makes near ties, and the rules that search subsets have no kernels of their own.
    let names =
        "mean cwmed cwtm krum gm tm rfa meamed monna cclip nnm+cwtm nnm+krum nnm+rfa arc+cwtm";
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
