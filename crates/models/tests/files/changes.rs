//! A merge that is disturbed while it runs.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::thread;

use byzopt::Context;
use byzopt_models::files::Job;

use crate::checkpoints::{Tensor, read_folder, write_file, write_folder};

fn model(value: f32) -> Vec<Tensor> {
    vec![Tensor::new("w", "BF16", vec![value; 1_000_000])]
}

/// Runs `disturb` on a client's file once the second of 10,000 passes has begun. Returns the error,
/// having checked that the older result is all that is left.
fn disturbed(disturb: impl FnOnce(&Path, &Job)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [a, b, c, out] = ["a", "b", "c", "out"].map(|name| folder.path().join(name));
    [(&a, 1.0), (&b, 2.0), (&c, 4.0)]
        .iter()
        .for_each(|(path, value)| write_folder(path, &[model(*value)]));
    let job = |rule: &str| {
        Job::new(vec![a.clone(), b.clone(), c.clone()], rule.parse().unwrap(), Context::new(1))
    };
    job("cwmed").merge(&out).unwrap();

    // Some file systems keep times only to a few milliseconds, so wait until that clock has moved.
    let modified = |path: &Path| fs::metadata(path).unwrap().modified().unwrap();
    let probe = tempfile::NamedTempFile::new().unwrap();
    while modified(probe.path()) <= modified(&b.join("model.safetensors")) {
        fs::write(&probe, "now").unwrap();
    }

    let job = job("cclip(radius=0.001,steps=10000)");
    let error = thread::scope(|scope| {
        let merge = scope.spawn(|| job.merge(&out));
        while job.progress.position().0 < 2 && !merge.is_finished() {
            thread::yield_now();
        }
        disturb(&b.join("model.safetensors"), &job);
        merge.join().unwrap().unwrap_err().to_string()
    });
    assert!(read_folder(&out) == model(2.0));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
    error
}

#[test]
fn a_file_that_changes_is_an_error_and_leaves_the_old_result() {
    let open = |path: &Path| File::options().write(true).open(path).unwrap();
    let changes: [&dyn Fn(&Path); 5] = [
        &|path| open(path).set_len(1000).unwrap(),
        &|path| write_file(path, &model(f32::NAN)),
        &|path| fs::remove_file(path).unwrap(),
        &|path| {
            write_file(&path.with_extension("new"), &model(3.0));
            fs::rename(path.with_extension("new"), path).unwrap();
        },
        // One byte in place, and then the old time again.
        &|path| {
            let (mut file, time) = (open(path), fs::metadata(path).unwrap().modified().unwrap());
            file.write_all(&fs::read(path).unwrap()[..1]).unwrap();
            file.set_modified(time).unwrap();
        },
    ];
    for change in &changes[..if cfg!(unix) { 5 } else { 2 }] {
        let error = disturbed(|path, _| change(path));
        assert!(
            error.ends_with("model.safetensors: the file changed while it was read"),
            "{error}"
        );
    }
}

#[test]
fn a_merge_can_be_stopped() {
    assert_eq!(disturbed(|_, job| job.progress.stop()), "the work was stopped");
}
