//! Feeds the parsers damaged copies of good input. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` explore
//! further.

use std::cell::Cell;
use std::fmt::Display;
use std::str::FromStr;

use byzopt::{Rows, RuleSpec};
use byzopt_fed::{Attack, Solver};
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

/// What is accepted has a spelling that reads back as itself.
fn parse<T: FromStr + Display>(bytes: &[u8]) -> Option<T> {
    let parsed: T = String::from_utf8_lossy(bytes).parse().ok()?;
    let spelling = parsed.to_string();
    assert_eq!(spelling.parse::<T>().ok().map(|again| again.to_string()), Some(spelling));
    Some(parsed)
}

const ROWS: [f64; 7] = [1.0, 2.0, 4.0, -3.0, 0.0, 5.0, 1e300];

#[test]
fn a_damaged_rule_is_refused_or_gives_a_finite_value() {
    let good = [
        "arc+nnm+rfa(steps=8, nu=1e-6, start=mean)",
        "bucket(size=2)+cwtm",
        "multikrum(keep=3,variant=blanchard)",
        "clip(radius=2.5)+monna(pivot=1)",
        "cclip(radius=10,steps=2)",
    ];
    let rows = Rows::from_flat(&ROWS, ROWS.len()).unwrap();
    damage(&good, |bytes| {
        let output = parse::<RuleSpec>(bytes)
            .and_then(|rule| byzopt::aggregate(&rows, &rule.to_string(), 1).ok());
        output.inspect(|output| assert!(output[0].is_finite())).is_some()
    });
}

#[test]
fn a_damaged_attack_is_refused_or_forges_its_rows() {
    let good = ["alie(eta=search)", "ipm(eta=11)", "mimic(client=1)", "gaussian(mean=0,std=1)"];
    let (rows, rule) = (Rows::from_flat(&ROWS[..6], 6).unwrap(), "krum".parse().unwrap());
    damage(&good, |bytes| {
        let forge = |attack: Attack| attack.forge(&rows, 2, &byzopt::Context::new(2), Some(&rule));
        let forged = parse(bytes).and_then(|attack| forge(attack).ok());
        forged.inspect(|rows| assert_eq!(rows.concat().len(), 2)).is_some()
    });
}

#[test]
fn a_damaged_solver_is_refused_or_reads_back() {
    let good = ["br-fedbip(refresh=64,p=0.5)", "fednest(inner=1,terms=5,local=5)"];
    damage(&good, |bytes| parse::<Solver>(bytes).is_some());
}
