//! Times every rule beside two limits of the machine, and prints the ratios and the extra memory.
//!
//! `stream` is one pass over the same rows. `arithmetic` is the n(n − 1)d/2 multiply-adds of all
//! pairwise distances, done in registers.
//!
//! `cargo bench` runs n=25, f=7, d=157,000 in `f32` on two threads. `BYZOPT_BENCH=n,f,d` sets
//! another shape, and `BYZOPT_BENCH_THREADS` another number of threads.

use std::hint::black_box;
use std::time::{Duration, Instant};

use byzopt::{Aggregator, Context, Rows, RuleSpec, certify};
use criterion::Criterion;
use peak_alloc::PeakAlloc;
use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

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

/// So many multiply-adds, in enough independent chains to keep the processor's units full.
struct MultiplyAdds(usize);

impl WithSimd for MultiplyAdds {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        const CHAINS: usize = 12;
        let half = simd.splat_f32s(black_box(0.5));
        let mut chains = black_box([half; CHAINS]);
        for _ in 0..self.0 / (CHAINS * S::F32_LANES) {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f32s(*chain, half, half);
            }
        }
        chains.iter().map(|&chain| simd.reduce_sum_f32s(chain)).sum()
    }
}

fn arithmetic(count: usize) -> f32 {
    let threads = rayon::current_num_threads();
    (0..threads).into_par_iter().map(|_| Arch::new().dispatch(MultiplyAdds(count / threads))).sum()
}

struct Measurement {
    name: String,
    median: f64,
    /// The peak allocation of the first call.
    bytes: usize,
}

struct Timer {
    criterion: Criterion,
    results: Vec<Measurement>,
}

impl Timer {
    fn time<R>(&mut self, name: &str, mut job: impl FnMut() -> R) {
        let (mut samples, mut bytes) = (Vec::new(), None);
        self.criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                ALLOCATOR.reset_peak_usage();
                let (before, start) = (ALLOCATOR.current_usage(), Instant::now());
                (0..count).for_each(|_| drop(black_box(job())));
                let elapsed = start.elapsed();
                bytes.get_or_insert(ALLOCATOR.peak_usage().saturating_sub(before));
                samples.push(elapsed.as_secs_f64() / count as f64);
                elapsed
            });
        });
        samples.sort_by(f64::total_cmp);
        if let Some(bytes) = bytes {
            let median = samples[samples.len() / 2];
            self.results.push(Measurement { name: name.into(), median, bytes });
        }
    }

    fn print(&self) {
        let limit = |name: &str| self.results.iter().find(|result| result.name == name);
        let (Some(pass), Some(sums)) = (limit("stream"), limit("arithmetic")) else { return };
        println!("{:<20}{:>10}{:>9}{:>12}{:>10}", "", "ms", "passes", "arithmetic", "extra MB");
        for Measurement { name, median, bytes } in &self.results {
            let (passes, sums) = (median / pass.median, median / sums.median);
            let (ms, megabytes) = (median * 1e3, *bytes as f64 / 1e6);
            println!("{name:<20}{ms:>10.3}{passes:>9.1}{sums:>12.2}{megabytes:>10.2}");
        }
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
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_millis(1500))
        .configure_from_args();
    let mut timer = Timer { criterion, results: Vec::new() };
    timer.time("stream", || stream(&data));
    timer.time("arithmetic", || arithmetic(n * (n - 1) / 2 * d));
    for spec in RuleSpec::catalogue().into_iter().chain(["rfa(steps=8)".parse()?]) {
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

    println!("n={n}, f={f}, d={d}, f32, {threads} threads");
    timer.print();
    Ok(())
}
