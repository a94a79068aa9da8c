//! The kernel's tests, in one binary.

mod agreement;
mod cases;
mod certificate;
mod exact;
mod guarantees;
mod inputs;
mod interface;
mod robustness;

use byzopt::{Aggregator, Context, Real, Report, Rows, RuleSpec};
use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` explore further.
fn config(cases: u32) -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// The catalogue, and variants that take other paths.
fn rules() -> Vec<RuleSpec> {
    let variants = [
        "krum(variant=blanchard)",
        "rfa(steps=8)",
        "rfa(steps=1,nu=0.5)",
        "rfa(start=mean)",
        "rfa(start=zero,steps=5)",
        "nnm+nnm+cwtm",
    ];
    RuleSpec::all().into_iter().chain(variants.map(spec)).collect()
}

fn spec(text: &str) -> RuleSpec {
    text.parse().unwrap()
}

fn run<T: Real>(rule: &RuleSpec, rows: &Rows<T>, f: usize) -> (Vec<T>, Report) {
    // Rules must not read what the output held before.
    let mut out = vec![T::nan(); rows.d()];
    let report = Aggregator::new(rule).aggregate(rows, &Context::new(f), &mut out).unwrap();
    (out, report)
}

fn widen<T: Real>(values: &[T]) -> Vec<f64> {
    values.iter().map(|value| value.widen()).collect()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |norm, (a, b)| norm.hypot(a - b))
}
