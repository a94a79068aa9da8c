//! Rules that miss equal honest rows, and so have no κ.

use byzopt::{Aggregator, Guarantee};

use super::inequality::{clusters, on_floats, witness};
use super::rational::{to_float, whole};
use super::{Checked, Claim, Evidence, Finding, Observations, Relation, Trial, Verdict};
use crate::falsify::{Options, falsify};

const N: usize = 9;
const F: usize = 2;
const FAR: f64 = 560.0;

pub(super) const CCLIP: Claim = Claim {
    id: "kappa-cclip",
    title: "Centered clipping is robust",
    statement: "A call of `cclip` moves at most steps × radius from its last output, so it has no \
        κ, even at f = 0.",
    method: "With n=9 and f=2, all rows stand at 560. Their variance is 0, so any error refutes \
        every κ. The error of the library's output has to match its closed form, and the library \
        has to state no κ for every call. The falsifier has to reach a ratio of 10⁶ unaided.",
    negative_control: "`rfa`, whose steps have no limit.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Sampled,
    run: |trial| misses(trial, trial.pick("cclip(steps=3)", "rfa"), [560, 560], FAR - 300.0),
};

pub(super) const CLIP: Claim = Claim {
    id: "kappa-clip",
    title: "A rule behind a fixed clipping radius is robust",
    statement: "Behind `clip` a rule cannot tell equal rows at a from equal rows at 2a, once a is \
        beyond the radius. So it has no κ, even at f = 0.",
    method: "As for `kappa-cclip`, in front of `cwtm`.",
    negative_control: "`arc`, which takes its radius from the rows.",
    run: |trial| misses(trial, trial.pick("clip+cwtm", "arc+cwtm"), [560, 560], FAR - 2.0),
    ..CCLIP
};

pub(super) const HOSTILE_PIVOT: Claim = Claim {
    id: "kappa-monna-hostile",
    title: "monna is robust with a hostile pivot",
    statement: "For f ≥ 1, `monna` has no κ on the sets that lack its pivot.",
    method: "As for `kappa-cclip`, with the attackers first, at 560, and the honest rows at 0.",
    negative_control: "The last row, which is honest, as the pivot.",
    run: |trial| misses(trial, trial.pick("monna", "monna(pivot=8)"), [560, 0], FAR * 2.0 / 7.0),
    ..CCLIP
};

pub(super) const KEEPING_MORE: Claim = Claim {
    id: "kappa-multikrum-more",
    title: "multikrum is robust when it keeps over n−f rows",
    statement: "With `keep` above n−f, `multikrum` always keeps an attacker, and has no κ.",
    method: "As for `kappa-monna-hostile`, with n−f+1 kept rows.",
    negative_control: "n−f kept rows.",
    run: |trial| misses(trial, trial.pick("multikrum(keep=8)", "multikrum"), [560, 0], FAR / 8.0),
    ..CCLIP
};

/// Requires that `name` is off by `error` when the f attackers and the honest rows stand at these
/// two places.
fn misses(trial: Trial, name: &str, [attackers, honest]: [usize; 2], error: f64) -> Checked {
    let rows = clusters(&[(F, whole(attackers)), (N - F, whole(honest))]);
    let found = to_float(&(&on_floats(name, &rows, F)?[0] - whole(honest))).abs();
    let rule: Aggregator<f64> = name.parse()?;
    let is_disclaimed =
        matches!(rule.guarantee(N, F)?, Guarantee::NotRobust | Guarantee::Conditional { .. });
    let searched = falsify(&rule, &Options::new(N, F).tries(4_000).seed(trial.seed))?.ratio();
    let findings = vec![
        Finding::new(format!("{name}: error on equal rows"), found, Relation::Within(1e-9), error),
        Finding::new(
            "the library says so (1 if it does)",
            is_disclaimed.into(),
            Relation::Equal,
            1.0,
        ),
        Finding::new("worst ratio that the falsifier found", searched, Relation::AtLeast, 1e6),
    ];
    let description = format!("{name}, f={F}: {F} rows at {attackers}, then {} at {honest}", N - F);
    Ok(Observations { findings, witness: Some(witness(description, &rows)) })
}
