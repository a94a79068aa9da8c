//! The κ of the mean around a trusted row.

use super::searched::{ATTAINED, Counts, survives_with};
use super::{Checked, Claim, Evidence, Trial, Verdict};
use crate::falsify::Restriction;

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-monna",
    title: "monna has κ ≤ 4f if its pivot is honest",
    statement: "The mean of the n−f rows nearest to a pivot meets the inequality with κ = 4f on \
        every set of n−f rows that holds the pivot.",
    method: "The search of `kappa-krum`, with the pivot kept among the honest rows. The pivot is \
        row 0 or row 3.",
    negative_control: "4f/(n−f), the bound for a pivot at the honest mean, in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    run,
};

pub(super) const MIXED: Claim = Claim {
    id: "kappa-nnm-monna",
    title: "nnm+monna has κ ≤ 8f(4f+1)/(n−f) if its pivot is honest",
    statement: "Behind `nnm`, `monna` meets the inequality with κ = 8f(4f+1)/(n−f) on every set of \
        n−f rows that holds the pivot.",
    method: "The search of `kappa-monna`, with row 0 as the pivot.",
    negative_control: "f/(n−f) in place of κ.",
    run: |trial| {
        let kappa = |Counts { f, honest, .. }| 8.0 * f * (4.0 * f + 1.0) / honest;
        let too_small = |counts: Counts| counts.f / counts.honest;
        Ok(survives_with(trial, "nnm+monna", Some(Restriction::Honest(0)), kappa, too_small)?
            .into())
    },
    ..CLAIM
};

fn run(trial: Trial) -> Checked {
    let check = |rule: &str, pivot: usize| {
        // At n = 2f + 1 it is attained: f honest rows at 0, the pivot at 1, and attackers up to 2.
        let kappa = |counts: Counts| ATTAINED * 4.0 * counts.f;
        let too_small = |counts: Counts| kappa(counts) / counts.honest;
        survives_with(trial, rule, Some(Restriction::Honest(pivot)), kappa, too_small)
    };
    Ok([check("monna", 0)?, check("monna(pivot=3)", 3)?].concat().into())
}
