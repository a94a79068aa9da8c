//! The theorems that the claims name exist, and nothing is assumed.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use byzopt_proofs::claims;

use super::{PROOFS, run};

/// What Coq's standard library builds the real numbers on.
const AXIOMS: [&str; 3] = [
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "FunctionalExtensionality.functional_extensionality_dep",
];

/// Flocq's theory of rounding also uses the law of the excluded middle.
const FLOCQ_AXIOMS: [&str; 1] = ["Classical_Prop.classic"];

/// The files whose proofs may rest on that.
const FLOCQ_MODULES: [&str; 3] = ["floats.MeanError", "floats.RoundedKernel", "floats.Rounding"];

/// The Coq sources at or under `path`.
fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|end| end == "v").then(|| path.into()))
        }
    }
}

/// Each lemma and theorem of the sources: its keyword, its file's module and its name.
fn results() -> Vec<[String; 3]> {
    let mut results = Vec::new();
    for path in sources(Path::new(PROOFS)) {
        let relative = path.strip_prefix(PROOFS).unwrap().with_extension("");
        let module = relative.to_str().unwrap().replace(MAIN_SEPARATOR, ".");
        for line in fs::read_to_string(&path).unwrap().lines() {
            if let [keyword @ ("Lemma" | "Theorem"), name, ..] =
                line.split_whitespace().collect::<Vec<_>>()[..]
            {
                results.push([keyword, &module, name].map(String::from));
            }
        }
    }
    results
}

/// This reads the sources alone. The next test has Coq confirm each name that it finds there.
#[test]
fn each_theorem_that_a_claim_names_is_stated_once() {
    let results = results();
    for claim in claims::all() {
        for wanted in claim.theorems() {
            let found =
                results.iter().filter(|[kind, _, name]| kind == "Theorem" && name == wanted);
            assert_eq!(found.count(), 1, "`{}` names the theorem `{wanted}`", claim.id());
        }
    }
}

/// What the results of the modules that `is_wanted` picks rest on, in alphabetical order.
fn assumptions(name: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    // One term that mentions them all, since each `Print Assumptions` walks the whole library.
    let (mut modules, mut body) = (std::collections::BTreeSet::new(), String::new());
    for [_, module, name] in results().into_iter().filter(|[_, module, _]| is_wanted(module)) {
        body += &format!("let _ := @Byzopt.{module}.{name} in\n");
        modules.insert(format!("Require Byzopt.{module}.\n"));
    }
    let modules: String = modules.into_iter().collect();
    let script = format!("{modules}Definition all := {body} tt.\nPrint Assumptions all.\n");
    let output = run(name, &script);

    let entries = output.lines().filter(|line| !line.starts_with(' ') && *line != "Axioms:");
    let mut assumed: Vec<&str> = entries.filter_map(|line| line.split(' ').next()).collect();
    assumed.sort_unstable();
    assumed.into_iter().map(String::from).collect()
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_proofs_assume_only_the_real_numbers() {
    assert_eq!(assumptions("Assumptions", |module| !FLOCQ_MODULES.contains(&module)), AXIOMS);
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_proofs_on_rounding_add_only_the_excluded_middle() {
    let mut expected = [&AXIOMS[..], &FLOCQ_AXIOMS].concat();
    expected.sort_unstable();
    assert_eq!(assumptions("FlocqAssumptions", |module| FLOCQ_MODULES.contains(&module)), expected);
}
