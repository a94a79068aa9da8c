use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-rfa",
    title: "Guarded rfa is robust",
    statement: "RFA that starts at `cwtm`, and takes no step that raises the sum of distances, is \
        (δ,κ)-robust with κ = ((1+r)^1.5 + r^1.5)², where r = f/(n−2f), for any number of steps \
        and any smoothing. The forms without this start and guard are not \
        (`kappa-rfa-unguarded`).",
    method: "The search of `kappa-krum`, with the default settings and with 8 steps at ν = 0.1.",
    negative_control: "r, the κ of the starting point, in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["rfa_robust", "rfa_unguarded_not_robust"],
    run,
};

fn kappa(Counts { f, honest, margin, .. }: Counts) -> f64 {
    (honest.powf(1.5) + f.powf(1.5)).powi(2) / margin.powi(3)
}

fn run(trial: &mut Trial) -> Fallible {
    search(trial, "rfa", None, kappa, Counts::least_kappa)?;
    search(trial, "rfa(steps=8,nu=0.1)", None, kappa, Counts::least_kappa)
}
