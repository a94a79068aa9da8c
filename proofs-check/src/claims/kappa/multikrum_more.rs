use crate::claims::helpers::equal_rows::misses_by;
use crate::claims::types::{Claim, Evidence, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-multikrum-more",
    title: "multikrum is robust when it keeps over n−f rows",
    statement: "With `keep` above n−f, `multikrum` always keeps an attacker, and has no κ.",
    method: "As for `kappa-monna-hostile`, with n−f+1 kept rows.",
    negative_control: "n−f kept rows.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Sampled,
    theorems: &["multikrum_more_not_robust"],
    run: |trial| {
        misses_by(trial, trial.pick("multikrum(keep=8)", "multikrum"), [560, 0], 560.0 / 8.0)
    },
};
