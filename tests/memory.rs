//! Extra memory, measured by counting allocations. It has a binary of its own so that nothing else
//! allocates meanwhile.

use byzopt::{Aggregator, Context, Rows, RuleSpec, certify};
use peak_alloc::PeakAlloc;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

#[test]
fn extra_memory_stays_under_a_fifth_of_the_input() {
    let (n, f, d) = (25, 5, 157_000);
    let mut data: Vec<f32> = ChaCha8Rng::seed_from_u64(0).random_iter().take(n * d).collect();
    let mut out = vec![0.0; d];
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
    let measure = |name: &str, job: &mut dyn FnMut()| {
        ALLOCATOR.reset_peak_usage();
        let before = ALLOCATOR.current_usage();
        job();
        let share = (ALLOCATOR.peak_usage() - before) as f64 / (4 * n * d) as f64;
        println!("{name}: {:.1}% of the input", 100.0 * share);
        assert!(share > 0.0 && share < 0.2, "{name}");
    };
    for last in [0.0, f32::NAN] {
        data[n * d - 1] = last;
        let rows = Rows::from_flat(&data, n).unwrap();
        for spec in RuleSpec::catalogue().into_iter().chain(["rfa(steps=8)".parse().unwrap()]) {
            measure(&spec.to_string(), &mut || {
                Aggregator::new(&spec).aggregate(&rows, &Context::new(f), &mut out).unwrap();
            });
        }
        measure("certificate", &mut || drop(certify(&rows, &out, f, None).unwrap()));
    }
}
