use crate::claims::helpers::equal_rows::misses_by;
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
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
    theorems: &[],
    run: |trial| misses_by(trial, trial.pick("cclip(steps=3)", "rfa"), [560, 560], 560.0 - 300.0),
};
