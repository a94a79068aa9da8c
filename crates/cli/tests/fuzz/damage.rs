//! Damages good input at random.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// What some parser gives a meaning to, between the tildes.
const WORDS: &str = "(~)~+~=~,~;~\t~ ~\n~\r~\"~'~#~[~]~{~}~:~.~-~0~1~9~nan~inf~1e308~1e-320~é~\0~\
    4294967296~18446744073709551615~9223372036854775807~nnm+~True~BF16~U8~>i2~|b1";

type Edit = (Index, usize, Vec<u8>);

/// Each edit puts some bytes in place of none, as many, or a few.
fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let word = select(WORDS.split('~').map(Vec::from).collect::<Vec<_>>());
    let bytes = prop_oneof![word, any::<u8>().prop_map(|byte| vec![byte]), Just(Vec::new())];
    let edit = (any::<Index>(), 0..8_usize, bytes)
        .prop_map(|(place, cut, bytes)| (place, if cut < 4 { cut } else { bytes.len() }, bytes));
    prop::collection::vec(edit, 1..4)
}

/// `accepts` must not panic. It has to accept each good input, and some damaged ones but not all:
/// otherwise the damage never gets past the first check, or never matters.
pub fn damage(good: &[impl AsRef<[u8]>], accepts: impl Fn(&[u8]) -> bool) {
    for input in good.iter().map(AsRef::as_ref) {
        assert!(accepts(input), "refused {}", input.escape_ascii());
    }
    let given = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { given.cases } else { 4_000 };
    let rng_seed =
        if given.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { given.rng_seed };
    let mut runner =
        TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..given });
    let accepted = Cell::new(0);
    let result = runner.run(&(0..good.len(), edits()), |(which, edits)| {
        let mut bytes = good[which].as_ref().to_vec();
        for (place, cut, new) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + cut), new);
        }
        accepted.set(accepted.get() + u32::from(accepts(&bytes)));
        Ok(())
    });
    result.unwrap();
    assert!((1..cases).contains(&accepted.get()), "{accepted:?} of {cases} were accepted");
}
