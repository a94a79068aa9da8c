//! The program of Averaging.v, whose rounding error is proved, gives the library's bits.

use byzopt::Real;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fast;
use crate::coq::{evaluate, float, given};

/// Numbers of rows, each with the rows of the first half if two halves are sorted apart. That is
/// half of the least of 40, 50, 64, 80, 100, 128, ... that is at least n.
const SIZES: [(usize, Option<usize>); 15] = [
    (1, None),
    (2, None),
    (3, None),
    (6, None),
    (11, None),
    (20, None),
    (25, None),
    (32, None),
    (33, Some(20)),
    (41, Some(25)),
    (50, Some(25)),
    (64, Some(32)),
    (65, Some(40)),
    (100, Some(50)),
    (131, Some(80)),
];

/// A row with a column of each kind that rounds in its own way.
fn draw<T: Real>(rng: &mut ChaCha8Rng) -> Vec<f64> {
    let [least, greatest] = [T::min_positive_value(), T::max_value()].map(T::widen);
    let row = [
        rng.random_range(-1.0..1.0),
        rng.random_range(-1.0_f64..1.0).powi(15),
        // Ties, and equal values, whose mean needs the clamp.
        f64::from(rng.random_range(1..=4)) * 0.1,
        0.1,
        // Scaling these underflows, so it matters whether the product is rounded.
        rng.random_range(-4.0..4.0) * least,
        rng.random_range(0.0..4.0) * least,
        // Without the scale their sum would overflow.
        rng.random_range(0.5..1.0) * greatest,
    ];
    row.map(|value| T::narrow(value).widen()).into()
}

/// `arithmetic` is Coq's for the type `T`, and `format` its precision and its limit on exponents.
fn compare<T: Real>(name: &str, arithmetic: &str, format: &str) {
    let (mut rng, mut cases) = (ChaCha8Rng::seed_from_u64(0), Vec::new());
    for (n, half) in SIZES {
        let rows = Vec::from_iter((0..n).map(|_| draw::<T>(&mut rng)));
        let most = (n - 1) / 2;
        let trimmed = [0, n / 7, n / 3, most.saturating_sub(1)].map(|f| f.min(most));
        let mut rust = Vec::from_iter(trimmed.iter().flat_map(|&f| fast::<T>("cwtm", &rows, f, 1)));
        rust.extend(fast::<T>("cwmed", &rows, 0, 1));

        let order = half.map_or("ascending_order".into(), |half| format!("order_of_halves {half}"));
        let trimmed = trimmed.map(|f| f.to_string()).join("; ");
        let term = format!(
            "let run mul_add q := entries d (@kernel_cwtm _ {arithmetic} mul_add ({order}) n q x) in
             flat_map (fun mul_add => flat_map (run mul_add) [{trimmed}; (n - 1) / 2])
               [fused {format}; @unfused _ {arithmetic}]"
        );
        cases.push((given(&rows, 0, |&value| float(value), &term), (n, rust)));
    }
    let mut differences = [Vec::new(), Vec::new()];
    for (_, coq, (n, rust)) in evaluate::<f64, _>(name, cases) {
        assert_eq!(coq.len(), 2 * rust.len());
        for (found, coq) in differences.iter_mut().zip(coq.chunks(rust.len())) {
            let unequal = coq.iter().zip(&rust).filter(|(a, b)| a.to_bits() != b.to_bits());
            found.extend(unequal.map(|(coq, rust)| format!("n={n}: Coq {coq:e}, Rust {rust:e}")));
        }
    }
    // The processor decides whether the library fuses. One model has to give every value, and the
    // inputs have to tell it from the other.
    differences.sort_by_key(Vec::len);
    assert!(differences[0].is_empty(), "{:#?}", differences[0]);
    assert!(!differences[1].is_empty());
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_model_of_rounding_gives_the_same_bits_in_f64() {
    compare::<f64>("DoubleBits", "floats", "53 1024");
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_model_of_rounding_gives_the_same_bits_in_f32() {
    compare::<f32>("SingleBits", "singles", "24 128");
}
