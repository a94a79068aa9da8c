use byzopt::{Real, Rows, RuleSpec};
use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::claims::helpers::statistics::max_or_nan;
use crate::claims::types::{AtMost, Claim, Evidence, Fallible, Trial, Verdict};

pub(super) const CLAIM: Claim = Claim {
    id: "rounding",
    title: "cwtm and cwmed round within the slack",
    statement: "Let `cwtm` or `cwmed`, without weights, drop q values from each end of a column \
        and average the other m in floating point, without overflow. With γ = (m+2)u/(1 − (m+2)u), \
        (m+2)u ≤ 1/2 and η the least subnormal value, the mean errs by at most \
        γ·√(Σxᵢ²/(n−f−q)) + (2m+2)η, where the sum is over any n−f rows. So the output is within \
        √(κV) + γ·√(1+κ)·rms‖xᵢ‖ + (2m+2)η√d of their mean, and that is within the slack of \
        `certify`.",
    method: "The library's rules in f32 and f64, at nine sizes from n=7 to n=8200 that take each \
        of their kernels. The honest columns are nearly equal, of mixed sizes, subnormal, or zero \
        but for two values, and the attackers send the largest finite values. Each column's error \
        is found by a compensated sum, and `check_subset` judges the whole output.",
    negative_control: "The mean is taken of the excess over the lowest kept value, whose size then \
        enters every term.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[
        "cwtm_rounding",
        "cwmed_rounding",
        "trimming_column_error",
        "rounding_within_slack",
        "trimming_is_certified",
        "kernel_is_rounded_trimming",
    ],
    run,
};

const SIZES: [(usize, usize); 9] =
    [(7, 2), (8, 1), (25, 7), (32, 0), (33, 5), (100, 48), (300, 20), (4096, 0), (8200, 3)];

/// Columns of n values. The last f rows are the attackers'.
fn draw<T: Real>(rng: &mut ChaCha8Rng, n: usize, f: usize) -> Vec<Vec<T>> {
    let subnormal = (T::min_positive_value() * T::epsilon()).widen();
    let column = |kind: usize| {
        let value = |i: usize| match (kind % 4, i) {
            _ if i >= n - f && rng.random() => T::max_value(),
            _ if i >= n - f => T::min_value(),
            (0, _) => T::narrow(rng.random_range(1.3..1.3001)),
            (1, _) => T::narrow(rng.random_range(-1.0_f64..1.0).powi(15) * 1e6),
            (2, _) => T::narrow(rng.random_range(0.0..1e4) * subnormal),
            (_, 0) => T::narrow(-1.819_686_9),
            (_, 1) => T::narrow(1e-6),
            _ => T::zero(),
        };
        (0..n).map(value).collect()
    };
    (0..if n < 1000 { 32 } else { 4 }).map(column).collect()
}

/// A sum that keeps the rounding error of each addition, and adds those at the end.
fn compensated_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0, 0.0);
    for term in terms {
        let next = sum + term;
        lost += (sum - (next - (next - sum))) + (term - (next - sum));
        sum = next;
    }
    sum + lost
}

/// The error of `mean` over its bound. `honest` are the values of n − f rows, and `kept` what is
/// left of all n without the `trimmed` at each end.
fn share_of_bound<T: Real>(mean: T, kept: &[T], honest: &[T], trimmed: usize) -> f64 {
    let m = kept.len() as f64;
    let roundoffs = (m + 2.0) * T::epsilon().widen() / 2.0;
    let norm = honest.iter().fold(0.0, |norm, value| value.widen().hypot(norm));
    let bound = roundoffs / (1.0 - roundoffs) * norm / ((honest.len() - trimmed) as f64).sqrt()
        + (2.0 * m + 2.0) * (T::min_positive_value() * T::epsilon()).widen();
    let excess = compensated_sum(kept.iter().flat_map(|value| [value.widen(), -mean.widen()]));
    excess.abs() / (m * bound)
}

fn mean_by_excess<T: Real>(kept: &[T]) -> T {
    let excess = kept.iter().fold(T::zero(), |sum, &value| sum + (value - kept[0]));
    kept[0] + excess / T::narrow(kept.len() as f64)
}

fn check<T: Real>(trial: &mut Trial, format: &str) -> Fallible {
    let (rng, mut shares, mut are_certified) = (&mut trial.rng(), Vec::new(), Vec::new());
    for (n, f) in SIZES {
        let columns = draw::<T>(rng, n, f);
        let values = (0..n).flat_map(|i| columns.iter().map(move |column| column[i])).collect_vec();
        let rows = Rows::from_flat(&values, n)?;
        let mut sorted = columns.clone();
        sorted
            .iter_mut()
            .for_each(|it| it.sort_unstable_by(|a, b| a.widen().total_cmp(&b.widen())));
        for (rule, trimmed) in [("cwtm", f), ("cwmed", (n - 1) / 2)] {
            let kept = sorted.iter().map(|column| &column[trimmed..n - trimmed]);
            let mistaken = kept.clone().map(mean_by_excess).collect();
            let output = trial.pick(byzopt::aggregate(&rows, rule, f)?, mistaken);
            for ((&mean, kept), column) in output.iter().zip(kept).zip(&columns) {
                shares.push(share_of_bound(mean, kept, &column[..n - f], trimmed));
            }
            let kappa = rule.parse::<RuleSpec>()?.guarantee(n, f)?.kappa().ok_or("it has no κ")?;
            let honest = (0..n - f).collect_vec();
            are_certified.push(byzopt::check_subset(&rows, &output, &honest)?.holds(kappa));
        }
    }
    let worst = shares.into_iter().reduce(max_or_nan).ok_or("no columns")?;
    let what = format!("{format}: a column's error over its bound, at worst");
    trial.expect(&what, worst, AtMost, 1.0);
    trial.no_exceptions(&format!("an output in {format} is outside the slack"), &are_certified);
    Ok(())
}

fn run(trial: &mut Trial) -> Fallible {
    check::<f32>(trial, "f32")?;
    check::<f64>(trial, "f64")
}
