use super::krum;
use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-multikrum",
    title: "multikrum has a κ while it keeps at most n−f rows",
    statement: "With h = n−f and m = n−2f, the mean of the h rows with the best Krum scores is \
        (δ,κ)-robust with κ = (√(hfn/m) + f√(f/m) + √(fh))²/h². With fewer rows it has \
        κ = (√(2h) + √f)²/m. With scores over n−f−2 neighbours, and m > 1, it has \
        κ = (√(2h) + √(f+1))²/(m−1) for up to h rows. With one row it has the κ of Krum.",
    method: "The search of `kappa-krum`, with n−f and with 2 kept rows, in both variants, and \
        with one row.",
    negative_control: "2f/(n−2f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[
        "multikrum_robust",
        "multikrum_fewer_robust",
        "multikrum_blanchard_robust",
        "multikrum_one_robust",
    ],
    run,
};

fn kappa(Counts { n, f, honest, margin }: Counts) -> f64 {
    let attackers = (honest * f * n / margin).sqrt() + f * (f / margin).sqrt();
    (attackers + (f * honest).sqrt()).powi(2) / honest.powi(2)
}

fn run(trial: &mut Trial) -> Fallible {
    let too_small = |counts: Counts| 2.0 * counts.least_kappa();
    search(trial, "multikrum", None, kappa, too_small)?;
    for (arguments, fewer) in
        [("keep=2", 0.0), ("variant=blanchard", 1.0), ("keep=2,variant=blanchard", 1.0)]
    {
        let kappa = |Counts { f, honest, margin, .. }| {
            ((2.0 * honest).sqrt() + (f + fewer).sqrt()).powi(2) / (margin - fewer)
        };
        search(trial, &format!("multikrum({arguments})"), None, kappa, too_small)?;
    }
    search(trial, "multikrum(keep=1)", None, |counts| krum::kappa(counts, 0.0), too_small)
}
