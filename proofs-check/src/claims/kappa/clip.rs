use crate::claims::helpers::equal_rows::misses_by;
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-clip",
    title: "A rule behind a fixed clipping radius is robust",
    statement: "Behind `clip` a rule cannot tell equal rows at a from equal rows at 2a, once a is \
        beyond the radius. So it has no κ, even at f = 0.",
    method: "As for `kappa-cclip`, in front of `cwtm`.",
    negative_control: "`arc`, which takes its radius from the rows.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Sampled,
    theorems: &[],
    run: |trial| misses_by(trial, trial.pick("clip+cwtm", "arc+cwtm"), [560, 560], 560.0 - 2.0),
};
