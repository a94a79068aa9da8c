use byzopt::RuleSpec;

use crate::claims::helpers::exact_ratio::Ratio;
use crate::claims::helpers::kappa_search::{Counts, search};
use crate::claims::types::{Claim, Equal, Evidence, Fallible, Trial, Verdict};
use crate::rational::{clusters, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-krum",
    title: "krum has κ ≤ (min(1+r,√(2+2r))+√r)², with r = f/(n−2f)",
    statement: "Krum over n−f−1 neighbours is (δ,κ)-robust with κ = (min(1+r, √(2+2r)) + √r)², \
        where r = f/(n−2f). Over n−f−2 neighbours, and for n > 2f+1, the same holds with \
        r = (f+1)/(n−2f−1). The first is attained at n = 3f.",
    method: "The falsifier searches at (n,f) = (5,2), (8,1) and (9,2), with 4,000 tries each. Its \
        worst ratio has to stay below κ and, to show that the search works, to reach 90% of \
        f/(n−2f). The library has to state the same κ. At n=9, f=3, three equal clusters \
        attain κ = 9 in rationals.",
    negative_control: "(n−f)/(n−2f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["krum_robust", "krum_blanchard_robust", "krum_tight"],
    run,
};

/// `fewer` is how many neighbours short of n − f − 1 the variant counts.
pub(super) fn kappa(Counts { f, honest, margin, .. }: Counts, fewer: f64) -> f64 {
    let held = margin - fewer;
    ((honest / held).min((2.0 * honest / held).sqrt()) + ((f + fewer) / held).sqrt()).powi(2)
}

fn run(trial: &mut Trial) -> Fallible {
    let too_small = |counts: Counts| counts.honest / counts.margin;
    search(trial, "krum", None, |counts| kappa(counts, 0.0), too_small)?;
    search(trial, "krum(variant=blanchard)", None, |counts| kappa(counts, 1.0), too_small)?;
    // All scores tie, and the first rows are the attackers'.
    let rows = clusters(&[2, 1, 0].map(|value| (3, whole(value))));
    let ratio = Ratio::on(&rows[3..], &"krum".parse::<RuleSpec>()?.exact(&rows, 3)?);
    trial.expect("ratio on the witness", ratio, Equal, &whole(9));
    trial.witness_rows("krum, f=3: three rows each at 2, 1 and 0", &rows);
    Ok(())
}
