use byzopt::{Aggregator, Context, Error, Guarantee, Rows, RuleSpec, kappa_lower_bound};
use itertools::Itertools;
use num_rational::BigRational;

use crate::claims::helpers::exact_ratio::{Ratio, moments};
use crate::claims::helpers::statistics::mean_and_variance;
use crate::claims::types::{AtLeast, AtMost, Claim, Evidence, Fallible, Trial, Verdict, Within};
use crate::falsify::{Options, Report, Restriction, falsify_fn};
use crate::rational::{Row, fraction, from_floats, to_float, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "kappa-bucket",
    title: "bucket turns κ into about (κ+1)/size, in expectation",
    statement: "Let the rows be fixed, shuffled uniformly and averaged in n′ buckets of s rows, the \
        last with t. Let a (δ,κ)-robust rule follow. With k = n′−f, h = n−f ≥ 2 and \
        g(s) = (h−s)/(s(h−1)), the expected ratio is at most (κ+1)((k−1)g(s) + g(t))/k.",
    method: "`cwtm` follows, at (n,f,s) = (5,1,2), (6,1,2) and (7,1,3). All n! orders are \
        enumerated, and the falsifier has 2,000 tries against the mean of the squared error over \
        them. On its witness that mean is taken again in rationals. It has to stay below the \
        bound and to reach 90% of f/(n−2f). The library has to state the same bound, and its own \
        shuffles in 2,000 rounds have to give that mean within five standard errors.",
    negative_control: "One fixed order, which the attackers know, in place of the mean over all.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &["bucket_robust_in_expectation"],
    run,
};

const SIZES: [(usize, usize, usize); 3] = [(5, 1, 2), (6, 1, 2), (7, 1, 3)];
const TRIES: usize = 2_000;
const ROUNDS: u64 = 2_000;

/// The rows of each bucket.
type Buckets = Vec<Vec<usize>>;

/// The distinct ways in which a shuffle puts n rows into buckets. They are equally likely, since
/// each comes from equally many of the n! orders. `cwtm` does not see the order of the buckets.
fn outcomes(n: usize, size: usize) -> Vec<Buckets> {
    let sorted = |bucket: &[usize]| bucket.iter().copied().sorted().collect_vec();
    let outcome = |order: Vec<usize>| order.chunks(size).map(sorted).sorted().collect_vec();
    (0..n).permutations(n).map(outcome).sorted().dedup().collect()
}

fn kappa(n: usize, f: usize, size: usize) -> BigRational {
    let (buckets, honest) = (n.div_ceil(size), n - f);
    let spread = |rows: usize| fraction(honest - rows, rows * (honest - 1));
    let (clean, last) = (buckets - f, n - size * (buckets - 1));
    let mean_spread = (whole(clean - 1) * spread(size) + spread(last)) / whole(clean);
    (fraction(f, buckets - 2 * f) + whole(1)) * mean_spread
}

/// The falsifier measures one output. An expected squared error is the squared error of the mean
/// output plus the outputs' variance, so the root of the variance goes into a column of zeros.
fn search(trial: &Trial, n: usize, f: usize, outcomes: &[Buckets]) -> Fallible<Report> {
    let (mut cwtm, bucket_count): (Aggregator<f64>, _) = ("cwtm".parse()?, outcomes[0].len());
    let summary = |rows: &[Vec<f64>], f: usize| -> Result<Vec<f64>, Error> {
        // The buckets' means get one column for each outcome. They are taken from the median,
        // which keeps the digits of a tight cluster far from 0, and `cwtm` commutes with a shift.
        let origin = byzopt::aggregate(&Rows::from_slices(rows)?, "cwmed", f)?[0];
        let mean = |bucket: &[usize]| {
            bucket.iter().map(|&row| rows[row][0] - origin).sum::<f64>() / bucket.len() as f64
        };
        let place = |k: usize| outcomes.iter().map(move |buckets| mean(&buckets[k]));
        let means: Vec<f64> = (0..bucket_count).flat_map(place).collect();
        let mut outputs = vec![0.0; outcomes.len()];
        cwtm.aggregate(&Rows::from_flat(&means, bucket_count)?, &Context::new(f), &mut outputs)?;
        let (centre, variance) = mean_and_variance(&outputs);
        Ok(vec![origin + centre, variance.sqrt()])
    };
    let options = Options::new(n, f).tries(TRIES).seed(trial.seed).dimension(2);
    Ok(falsify_fn(summary, &options.restricted(Some(Restriction::LastColumnZero)))?)
}

fn run(trial: &mut Trial) -> Fallible {
    let cwtm: RuleSpec = "cwtm".parse()?;
    for (n, f, size) in SIZES {
        let all = outcomes(n, size);
        let outcomes = trial.pick(&all[..], &all[..1]);
        let report = search(trial, n, f, outcomes)?;
        let rows: Vec<Row> = report.rows().iter().map(|row| from_floats(row)).collect();
        let pick = |indices: &[usize]| indices.iter().map(|&i| rows[i].clone()).collect::<Vec<_>>();
        let honest = pick(report.subset());
        let ratio = |output: &[BigRational]| match Ratio::on(&honest, output) {
            Ratio::Finite(ratio) => Fallible::Ok(ratio),
            Ratio::Unbounded => Err("the ratio is unbounded".into()),
        };

        let mut ratios = Vec::new();
        for buckets in outcomes {
            let means: Vec<Row> = buckets.iter().map(|bucket| moments(&pick(bucket)).0).collect();
            ratios.push(ratio(&cwtm.exact(&means, f)?)?);
        }
        let expected = ratios.iter().sum::<BigRational>() / whole(ratios.len());
        let (mean, variance) = mean_and_variance(&ratios.iter().map(to_float).collect::<Vec<_>>());

        let mut rule: Aggregator<f64> = format!("bucket(size={size})+cwtm").parse()?;
        let (view, mut output) = (Rows::from_slices(report.rows())?, [0.0; 2]);
        let mut drawn = 0.0;
        for round in 0..ROUNDS {
            rule.aggregate(&view, &Context::new(f).seeded(trial.seed, round), &mut output)?;
            drawn += byzopt::check_subset(&view, &output, report.subset())?.ratio() / ROUNDS as f64;
        }
        let stated = match rule.guarantee(n, f)? {
            Guarantee::InExpectation { kappa, .. } => kappa,
            other => return Err(format!("the library's guarantee is `{other}`").into()),
        };

        let (bound, reachable) = (kappa(n, f, size), kappa_lower_bound(n, f)?);
        let what = |quantity: &str| format!("n={n}, f={f}, s={size}: {quantity}");
        let noise = 5.0 * (variance / ROUNDS as f64).sqrt() + 1e-9;
        trial.expect(&what("worst expected ratio found"), &expected, AtMost, &bound);
        trial.expect(&what("the same over f/(n−2f)"), mean / reachable, AtLeast, 0.9);
        trial.expect(&what("the library's κ"), stated, Within(1e-9), to_float(&bound));
        trial.expect(&what("the library's mean ratio"), drawn, Within(noise), mean);
    }
    Ok(())
}
