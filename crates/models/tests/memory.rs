//! The heap that a job on files takes, measured by counting allocations. It has a binary of its own so
//! that nothing else allocates meanwhile.

use std::fs::File;
use std::io::Write;

use byzopt::Context;
use byzopt_models::files::Job;
use peak_alloc::PeakAlloc;
use serde_json::json;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// The peaks of a merge and of a certificate, on nine bf16 models that differ in their first values.
fn peaks(rule: &str, parameters: usize) -> [usize; 2] {
    let folder = tempfile::tempdir().unwrap();
    let header = json!({ "w": { "dtype": "BF16", "shape": [parameters], "data_offsets": [0, 2 * parameters] } });
    let start =
        [&(header.to_string().len() as u64).to_le_bytes(), header.to_string().as_bytes()].concat();
    let write = |client: u8| {
        let path = folder.path().join(client.to_string());
        let mut file = File::create(&path).unwrap();
        file.write_all(&[&start[..], &[client * 9, 0x3f, 0, 0x3f + client % 2]].concat()).unwrap();
        file.set_len((start.len() + 2 * parameters) as u64).unwrap();
        path
    };
    let job = Job::new((0..9).map(write).collect(), rule.parse().unwrap(), Context::new(2));
    let job = Job { explain: rule == "cwtm", ..job };
    let peak = |work: &dyn Fn()| {
        ALLOCATOR.reset_peak_usage();
        work();
        ALLOCATOR.peak_usage()
    };
    [
        peak(&|| drop(job.merge(&folder.path().join("merged")).unwrap())),
        peak(&|| drop(job.certify(None, &mut Vec::new()).unwrap())),
    ]
}

#[test]
fn the_heap_does_not_grow_with_the_models() {
    // With one thread, the peak does not depend on how the work happens to be shared.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    for rule in ["cwtm", "nnm+gm"] {
        for (small, large) in peaks(rule, 8_400_000).into_iter().zip(peaks(rule, 16_800_000)) {
            assert!(
                large < small + small / 50 && large < 10_000_000,
                "{rule}: {small} and {large}"
            );
        }
    }
}
