//! The claims as a page of the manual.

use super::{Claim, all};

const INTRODUCTION: &str = "\
# Claims

<!-- Generated from proofs-check/src/claims. To rewrite it:
     BYZOPT_UPDATE_DOCS=1 cargo test -p byzopt-proofs --test claims page -->

Each claim is a statement of the paper \"Single-loop Byzantine-resilient federated bilevel
optimization\" (Li, Song and Cao) or of this project, with a computation that tests it.
\"As printed\" refers to our text of the paper, a transcription, so a slip of one character may not
be the authors'.

| Word | Meaning |
|---|---|
| `holds` | True as stated. |
| `holds-repaired` | True once its construction or its conditions are corrected. |
| `refuted` | It has a counterexample. |
| `exact` | Decided in rational arithmetic, on the cases named. |
| `sampled` | Decided by floating-point runs, searches or random draws. |
| passed | The computation bears the verdict out. A refuted claim passes when its counterexample works. |
| control | The same computation with one deliberate mistake. The tests require that it does not pass. |

A computation covers finitely many cases. The proofs of the κ constants for all n, f and rows are in
[guarantees.md](guarantees.md).

## Verdicts

| Claim | Subject | Verdict | Evidence |
|---|---|---|---|
";

/// The page `docs/claims.md`. It runs no claim, so it does not depend on a seed.
pub fn markdown() -> String {
    let rows = all().iter().map(|Claim { id, title, verdict, evidence, .. }| {
        format!("| [`{id}`](#{id}) | {} | {verdict} | {evidence} |\n", title.replace('|', "\\|"))
    });
    let sections = all().iter().map(|claim| {
        let Claim { id, statement, verdict, evidence, method, negative_control, .. } = claim;
        format!(
            "\n## {id}\n\n{statement}\n\n- **Verdict:** {verdict} ({evidence}).\n\
             - **Check:** {method}\n- **Control:** {negative_control}\n"
        )
    });
    std::iter::once(INTRODUCTION.to_owned()).chain(rows).chain(sections).collect()
}
