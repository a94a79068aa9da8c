//! Damaged copies of good files. Each must be refused, or give rows that score finitely.
//!
//! `BYZOPT_FUZZ_CASES` sets the number of copies of each file.

use std::path::Path;
use std::{env, fs, panic};

use byzopt_tasks::{DataOptions, Dataset, Problem, Setup, Task};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::npz::{archive, npy};
use crate::published::{IMAGES, LABELS, covtype_rows, gzip, images, load, write_set};
use crate::tables::{HEADER, ROWS};

/// What the parsers give a meaning to, between the tildes.
const TOKENS: &str = ",~;~\t~ ~\n~\r~\"~'~#~%~.~-~e~:~(~)~\0~0~1~nan~NA~?~True~Total~label~client~\
    sep=~\u{feff}~é~−~1e99~1e-320~4294967296~18446744073709551615~<U0~|S9~>f2~1,000~\n\n~,,";

fn damage(bytes: &mut Vec<u8>, stream: &mut ChaCha8Rng) {
    let tokens: Vec<&str> = TOKENS.split('~').collect();
    for _ in 0..stream.random_range(1..5) {
        // Headers are at the front.
        let reach = if stream.random() { bytes.len().min(64) } else { bytes.len() };
        let start = stream.random_range(0..=reach);
        let end = (start + stream.random_range(0..8)).min(bytes.len());
        let token = tokens.choose(stream).unwrap().as_bytes();
        match stream.random_range(0..12) {
            0 => bytes.truncate(start),
            1 => drop(bytes.drain(start..end)),
            2 => bytes[start..end].fill(0xff),
            3 => stream.fill(&mut bytes[start..end]),
            4 => bytes.extend_from_within(start..),
            5 | 6 => drop(bytes.splice(start..end, token.iter().copied())),
            7 | 8 => drop(bytes.splice(start..start, token.iter().copied())),
            9 if start < end => {
                let pieces: Vec<&[u8]> = bytes.split(|&byte| byte == bytes[start]).collect();
                *bytes = pieces.join(&token[..1]);
            }
            _ => bytes[start..].iter_mut().zip(token).for_each(|(byte, new)| *byte = *new),
        }
    }
}

/// Writes damaged copies of `good` to `file`, as `wrap` packs them.
fn fuzz(
    good: &[u8],
    wrap: impl Fn(Vec<u8>) -> Vec<u8>,
    file: &Path,
    read: impl Fn() -> Option<Dataset>,
) {
    fs::write(file, wrap(good.into())).unwrap();
    assert!(read().is_some(), "the good file is refused");
    let cases = env::var("BYZOPT_FUZZ_CASES").map_or(200, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut bytes = good.to_vec();
        damage(&mut bytes, &mut ChaCha8Rng::seed_from_u64(seed));
        fs::write(file, wrap(bytes.clone())).unwrap();
        let is_sound = || {
            let problem =
                read().map(|data| Problem::new(&data, &Setup::new(Task::Regularization, 1)));
            problem.and_then(Result::ok).is_none_or(|problem| {
                let start = problem.start::<f64>();
                problem.score_test(&start.x, &start.y).unwrap().loss.is_finite()
            })
        };
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(is_sound));
        assert!(outcome.unwrap_or(false), "seed {seed}: {}", bytes.escape_ascii());
    }
}

fn fuzz_table(good: &[u8], wrap: impl Fn(Vec<u8>) -> Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("table.dat");
    fuzz(good, wrap, &file, || Dataset::load(file.to_str()?, &DataOptions::default()).ok());
}

#[test]
fn damaged_text() {
    let plain = format!("{HEADER}{ROWS}");
    let german = format!("Title;;\n{}1;2;Total\n", plain.replace(',', ";").replace('.', ","));
    let spaced = format!("# a b label\n{}", ROWS.replace(',', " ").replace("cat", "\"a cat\""));
    for text in [&plain, &german, &spaced, "1,a\n2,b\n4,a\n3,b\n5,a\n"] {
        fuzz_table(text.as_bytes(), |bytes| bytes);
    }
    fuzz_table(&gzip(plain.as_bytes()), |bytes| bytes);
}

#[test]
fn damaged_archives_and_arrays() {
    let values: Vec<u8> = (0..20_u8).flat_map(|at| f32::from(at * 7 % 11).to_le_bytes()).collect();
    let (features, labels) = (npy("<f4", "10, 2", &values), npy("|S1", "10,", b"ababababab"));
    fuzz_table(&archive(&[("x", &features), ("y", &labels)]), |bytes| bytes);
    fuzz_table(&features, |bytes| archive(&[("x", &bytes), ("y", &labels)]));
    fuzz_table(&labels, |bytes| archive(&[("x", &features), ("y", &bytes), ("client", &bytes)]));
    fuzz_table(&features, |bytes| {
        archive(&[("x", &features), ("y", &labels), ("x_test", &bytes), ("y_test", &labels)])
    });
}

#[test]
fn damaged_published_files() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (name, good) in [(IMAGES, images()), (LABELS, vec![0, 0, 8, 1, 0, 0, 0, 3, 7, 0, 9])] {
        write_set(folder, false);
        fuzz(&good, |bytes| bytes, &folder.join(name), || load("mnist", folder).ok());
    }
    let file = folder.join("covtype.data");
    fuzz(covtype_rows().as_bytes(), |bytes| bytes, &file, || load("covtype", folder).ok());
}
