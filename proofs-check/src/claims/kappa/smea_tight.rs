use crate::claims::helpers::exact_ratio::{Ratio, library_output, sizes};
use crate::claims::types::{Claim, Evidence, Fallible, Trial, Verdict};
use crate::rational::{clusters, fraction, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-smea-tight",
    title: "smea attains its κ for n ≥ 3f",
    statement: "For n ≥ 3f, no κ below 4f/(n−2f) holds for `smea`.",
    method: "For every n up to 15 and every f up to n/3, f attackers stand at 0, n−2f rows at n−f \
        and f at 2(n−f). The first n−f rows tie with the honest ones and are chosen. The \
        library's output, in floats, has to have exactly this ratio.",
    negative_control: "3f/(n−2f) in place of κ.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[],
    run,
};

fn run(trial: &mut Trial) -> Fallible {
    // With this spacing every mean of n − f rows is a whole number.
    let rows = |n: usize, f: usize| {
        clusters(&[(f, whole(0)), (n - 2 * f, whole(n - f)), (f, whole(2 * (n - f)))])
    };
    let mut attained = Vec::new();
    for (n, f) in sizes(15).filter(|&(n, f)| n >= 3 * f) {
        let rows = rows(n, f);
        let ratio = Ratio::on(&rows[f..], &library_output("smea", &rows, f)?);
        attained.push(ratio == Ratio::Finite(fraction(trial.pick(4, 3) * f, n - 2 * f)));
    }
    trial.no_exceptions("the ratio is not κ", &attained);
    trial.witness_rows("smea, f=2: two rows at 0, five at 7 and two at 14", &rows(9, 2));
    Ok(())
}
