use crate::claims::helpers::equal_rows::misses_by;
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-monna-hostile",
    title: "monna is robust with a hostile pivot",
    statement: "For f ≥ 1, `monna` has no κ on the sets that lack its pivot.",
    method: "As for `kappa-cclip`, with the attackers first, at 560, and the honest rows at 0.",
    negative_control: "The last row, which is honest, as the pivot.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Sampled,
    theorems: &[],
    run: |trial| {
        misses_by(trial, trial.pick("monna", "monna(pivot=8)"), [560, 0], 560.0 * 2.0 / 7.0)
    },
};
