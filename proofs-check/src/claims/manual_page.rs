//! The claims as a page of the manual.

use super::{Claim, all};

const INTRODUCTION: &str = "\
# Claims

<!-- Generated from proofs-check/src/claims. To rewrite it:
     BYZOPT_UPDATE_DOCS=1 cargo test -p byzopt-proofs --test manual -->

Each claim is a statement of the paper \"Single-loop Byzantine-resilient federated bilevel
optimization\" (Li, Song and Cao) or of this project, with a computation that tests it.
Those that begin `afbo-` are from the appendix of \"Anarchic federated bilevel optimization\".
\"As printed\" refers to our text of the paper, a transcription, so a slip of one character may not
be the authors'.

| Word | Meaning |
|---|---|
| `holds` | True as stated. |
| `holds-repaired` | True once its construction or its conditions are corrected. |
| `refuted` | It has a counterexample. |
| `exact` | Decided in rational arithmetic, on the cases named. |
| `sampled` | Decided by floating-point runs, searches or random draws. |
| `proved` | Coq has also checked a proof of the verdict, for all sizes. |
| passed | The computation bears the verdict out. A refuted claim passes when its counterexample works. |
| control | The same computation with one deliberate mistake. The tests require that it does not pass. |

A computation covers finitely many cases. The arguments for the κ constants are in
[guarantees.md](guarantees.md) and [weights.md](weights.md), and [proofs.md](proofs.md) says what
Coq checks.

## Verdicts

| Claim | Subject | Verdict | Evidence | Proof |
|---|---|---|---|---|
";

/// The page `docs/theory/claims.md`. It runs no claim, so it does not depend on a seed.
pub fn markdown() -> String {
    let rows = all().iter().map(|claim| {
        let Claim { id, verdict, evidence, .. } = claim;
        let title = claim.title.replace('|', "\\|");
        let proof = claim.theorems().first().map(|name| format!("proved: `{name}`"));
        let proof = proof.unwrap_or_default();
        format!("| [`{id}`](#{id}) | {title} | {verdict} | {evidence} | {proof} |\n")
    });
    let sections = all().iter().map(|claim| {
        let Claim { id, statement, verdict, evidence, method, negative_control, .. } = claim;
        let proof = match claim.theorems() {
            [] => String::new(),
            names => format!("- **Proved:** `{}`.\n", names.join("`, `")),
        };
        format!(
            "\n## {id}\n\n{statement}\n\n- **Verdict:** {verdict} ({evidence}).\n{proof}\
             - **Check:** {method}\n- **Control:** {negative_control}\n"
        )
    });
    std::iter::once(INTRODUCTION.to_owned()).chain(rows).chain(sections).collect()
}
