//! What the property tests of the claims share.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` explore further.
pub(crate) fn config() -> Config {
    let given = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { given.cases } else { 64 };
    let rng_seed =
        if given.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { given.rng_seed };
    Config { cases, rng_seed, failure_persistence: None, ..given }
}

/// (n, f), with f in `attackers` and n − 2f from 1 to `margin`.
pub(crate) fn size(attackers: Range<usize>, margin: usize) -> BoxedStrategy<(usize, usize)> {
    (attackers, 1..=margin).prop_map(|(f, margin)| (2 * f + margin, f)).boxed()
}
