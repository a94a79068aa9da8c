use byzopt::{Aggregator, Context, Rows, Weights};
use itertools::Itertools;

use crate::claims::helpers::exact_ratio::{Ratio, sizes};
use crate::claims::helpers::weighted_search::{odds, search};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};
use crate::rational::{clusters, fraction, from_floats, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-weighted-cwtm",
    title: "Weighted cwtm has κ = ω/(1−2ω)",
    statement: "Let the weights sum to 1, and the f greatest to ω < 1/2. Cutting the mass ω from \
        each end of every column gives κ = ω/(1−2ω), for the weighted mean and variance of any \
        n−f or more rows. If some of the other rows weigh exactly ω, no smaller κ holds.",
    method: "For all weights from 1 to 4 on up to seven rows, such a set at 1 and all other rows \
        at 0 give exactly this ratio. The falsifier finds none above it under three lists of \
        weights, with ω = 1/5, 1/3 and 3/7. It has to reach 90% of the ratio that every rule has.",
    negative_control: "ω/(1−ω) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Exact,
    theorems: &["weighted_cwtm_robust", "weighted_cwtm_tight"],
    run,
};

/// The ratio on the first `honest` rows, with the `marked` ones at 1 and all others at 0.
fn ratio(weights: &[usize], honest: usize, marked: &[usize]) -> Fallible<Ratio> {
    let mut cwtm: Aggregator<f64> = "cwtm".parse()?;
    cwtm.set_weights(Some(Weights::new(&weights.iter().map(|&w| w as f64).collect_vec())?))?;
    let (n, mut output) = (weights.len(), [0.0]);
    let column = (0..n).map(|i| f64::from(marked.contains(&i))).collect_vec();
    cwtm.aggregate(&Rows::from_flat(&column, n)?, &Context::new(n - honest), &mut output)?;
    // A row of whole weight w counts as w rows.
    let members = (0..honest).map(|i| (weights[i], whole(marked.contains(&i).into())));
    Ok(Ratio::on(&clusters(&members.collect_vec()), &from_floats(&output)))
}

fn run(trial: &mut Trial) -> Fallible {
    let mut attained = Vec::new();
    for (n, f) in sizes(7) {
        // In rising order, so the attackers come last.
        for weights in (1..=4).combinations_with_replacement(n) {
            let [hostile, all] = [n - f, 0].map(|first| weights[first..].iter().sum::<usize>());
            let weighs_as_much =
                |rows: &Vec<usize>| rows.iter().map(|&i| weights[i]).sum::<usize>() == hostile;
            let marked = (0..n - f).powerset().find(weighs_as_much);
            if let Some(marked) = marked.filter(|_| 2 * hostile < all) {
                let kappa = fraction(hostile, all - trial.pick(2, 1) * hostile);
                attained.push(ratio(&weights, n - f, &marked)? == Ratio::Finite(kappa));
            }
        }
    }
    trial.no_exceptions("the witness misses κ", &attained);
    search(trial, "cwtm", odds, |omega| omega / (1.0 - omega))
}
