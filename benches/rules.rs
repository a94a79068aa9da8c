//! Times every rule beside one streaming pass over the same rows, and prints the ratios.
//!
//! `cargo bench` runs n=25, f=7, d=157,000 in `f32` on two threads. `BYZOPT_BENCH=n,f,d` sets
//! another shape, and `BYZOPT_BENCH_THREADS` another number of threads.

use std::hint::black_box;
use std::time::{Duration, Instant};

use byzopt::{Aggregator, Context, Rows, RuleSpec, certify};
use criterion::Criterion;
use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// The sum of a slice on the widest vectors: the least that any rule has to do.
struct Total<'a>(&'a [f32]);

impl WithSimd for Total<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let (vectors, rest) = S::as_simd_f32s(self.0);
        let (groups, odd) = vectors.as_chunks::<8>();
        let mut sums = [simd.splat_f32s(0.0); 8];
        for group in groups {
            for k in 0..8 {
                sums[k] = simd.add_f32s(sums[k], group[k]);
            }
        }
        let mut total = rest.iter().sum();
        for &vector in sums.iter().chain(odd) {
            total += simd.reduce_sum_f32s(vector);
        }
        total
    }
}

fn stream(data: &[f32]) -> f32 {
    data.par_chunks(1 << 16).map(|chunk| Arch::new().dispatch(Total(chunk))).sum()
}

/// Runs benchmarks and keeps the median time of each.
struct Timer {
    criterion: Criterion,
    medians: Vec<(String, f64)>,
}

impl Timer {
    fn time<R>(&mut self, name: &str, mut job: impl FnMut() -> R) {
        let mut samples = Vec::new();
        self.criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                let start = Instant::now();
                (0..count).for_each(|_| drop(black_box(job())));
                let elapsed = start.elapsed();
                samples.push(elapsed.as_secs_f64() / count as f64);
                elapsed
            });
        });
        samples.sort_by(f64::total_cmp);
        self.medians.extend(samples.get(samples.len() / 2).map(|&median| (name.into(), median)));
    }
}

fn numbers(variable: &str, default: &str) -> Vec<usize> {
    let text = std::env::var(variable).unwrap_or(default.into());
    let parse =
        |part: &str| part.parse().unwrap_or_else(|_| panic!("{variable}={text}: not a number"));
    text.split(',').map(parse).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [n, f, d] = numbers("BYZOPT_BENCH", "25,7,157000")[..] else {
        return Err("BYZOPT_BENCH must be n,f,d".into());
    };
    let threads = numbers("BYZOPT_BENCH_THREADS", "2")[0];
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;

    let normals = ChaCha8Rng::seed_from_u64(0).sample_iter(StandardNormal);
    let data: Vec<f32> = normals.take(n * d).collect();
    let rows = Rows::from_flat(&data, n)?;
    let mut out = vec![0.0; d];

    let criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_millis(1500))
        .configure_from_args();
    let mut timer = Timer { criterion, medians: Vec::new() };
    timer.time("stream", || stream(&data));
    for spec in RuleSpec::all().into_iter().chain(["rfa(steps=8)".parse()?]) {
        if let Err(cause) = spec.guarantee(n, f) {
            eprintln!("left out `{spec}`: {cause}");
            continue;
        }
        let mut rule = Aggregator::new(&spec);
        timer
            .time(&spec.to_string(), || rule.aggregate(&rows, &Context::new(f), &mut out).unwrap());
    }
    let output = byzopt::aggregate(&rows, "cwtm", f)?;
    let kappa = byzopt::kappa_lower_bound(n, f)?;
    timer.time("certificate", || certify(&rows, &output, f, Some(kappa)).unwrap());

    if let Some((_, pass)) = timer.medians.iter().find(|(name, _)| name == "stream") {
        println!(
            "n={n}, f={f}, d={d}, f32, {threads} threads\n{:<16}{:>10}{:>9}",
            "", "ms", "passes"
        );
        for (name, time) in &timer.medians {
            println!("{name:<16}{:>10.3}{:>9.1}", time * 1e3, time / pass);
        }
    }
    Ok(())
}
