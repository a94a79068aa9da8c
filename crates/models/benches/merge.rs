//! The time and the heap that merging nine bf16 checkpoints takes, beside reading them once and
//! writing one.
//!
//! Each rule is timed with the files on the disk, where models larger than the memory are, and again
//! with as much of them as fits in the system's cache. Only Linux lets the first be arranged.
//!
//! `cargo bench --bench merge` uses models of 120 million parameters, in the temporary folder.
//! `BYZOPT_BENCH=1200000000` sets another size, and arguments pick other rules.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use byzopt::Context;
use byzopt_formats::positioned::leave_to_the_disk;
use byzopt_formats::tensor::{Item, Tensor};
use byzopt_formats::tensor_writer::TensorWriter;
use byzopt_formats::{Dtype, FolderDraft, Metadata};
use byzopt_models::files::Job;
use peak_alloc::PeakAlloc;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CLIENTS: usize = 9;
const HOSTILE: usize = 2;
const TENSORS: usize = 150;
const REPEATS: usize = 3;

/// A shared model plus the client's own noise, which is far larger for a hostile one. Each client has
/// shards of another size.
fn write_model(folder: &Path, client: usize, parameters: usize) -> Result<()> {
    let (item, shape) = (Item::Number(Dtype::Bf16), vec![parameters / TENSORS]);
    let tensor =
        |k| Tensor { name: format!("layers.{k}.weight"), item: item.clone(), shape: shape.clone() };
    let (tensors, draft) =
        (Vec::from_iter((0..TENSORS).map(tensor)), FolderDraft::new(folder, |_| false)?);
    let shard_bytes = 2 * parameters / (1 + client % 3);
    let writer = TensorWriter::folder(draft, "model", &tensors, &Metadata::new(), shard_bytes)?;
    let spread = if client < HOSTILE { 0.5 } else { 0.004 };
    (0..TENSORS).into_par_iter().try_for_each(|k| {
        let draws = |seed: usize| ChaCha8Rng::seed_from_u64(seed as u64).random_iter::<f32>();
        let pairs = draws(k).zip(draws((client + 1) * TENSORS + k)).take(shape[0]);
        let values = pairs.map(|(shared, own)| 0.1 * (shared - 0.5) + spread * (own - 0.5));
        let mut bytes = Vec::new();
        Dtype::Bf16.encode(&Vec::from_iter(values), &mut bytes);
        writer.put(k, 0, &bytes)
    })?;
    Ok(writer.finish()?)
}

fn files_of(clients: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let folders = clients.iter().map(fs::read_dir).collect::<io::Result<Vec<_>>>()?;
    folders.into_iter().flatten().map(|entry| Ok(entry?.path())).collect()
}

/// Reads the files on all threads, and then writes so many bytes to the disk in the way that a
/// merge does.
fn read_and_write(files: &[PathBuf], out: &Path, bytes: usize) -> io::Result<()> {
    const BUFFER: usize = 1 << 18;
    files.par_iter().with_max_len(1).try_for_each(|path| {
        let (mut file, mut buffer) = (File::open(path)?, vec![0; BUFFER]);
        while file.read(&mut buffer)? > 0 {}
        io::Result::Ok(())
    })?;
    let (mut file, buffer) = (File::create(out)?, vec![0x5a; BUFFER]);
    for at in (0..bytes).step_by(BUFFER) {
        file.write_all(&buffer[..BUFFER.min(bytes - at)])?;
        if at % (128 * BUFFER) == 0 {
            leave_to_the_disk(&file);
        }
    }
    file.sync_all()
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn least(values: Vec<f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

fn main() -> Result<()> {
    let parameters = std::env::var("BYZOPT_BENCH").map_or(Ok(120_000_000), |text| text.parse())?;
    let mut rules = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    if rules.is_empty() {
        rules = ["cwtm", "nnm+cwtm", "gm"].map(String::from).into();
    }
    let folder = tempfile::tempdir()?;
    let clients = Vec::from_iter((0..CLIENTS).map(|client| folder.path().join(client.to_string())));
    (0..CLIENTS).try_for_each(|client| write_model(&clients[client], client, parameters))?;
    let (copy, merged) = (folder.path().join("copy"), folder.path().join("merged"));

    let (files, threads) = (files_of(&clients)?, rayon::current_num_threads());
    println!("{CLIENTS} models of {parameters} parameters, {threads} threads, least of {REPEATS}");
    println!("rule         from   seconds  read and write  ratio  passes  heap, MB");
    for (rule, from) in
        ["disk", "cache"].into_iter().flat_map(|from| rules.iter().map(move |rule| (rule, from)))
    {
        let prepare = || {
            files.iter().try_for_each(|path| match from {
                "disk" => File::open(path).map(|file| leave_to_the_disk(&file)),
                _ => io::copy(&mut File::open(path)?, &mut io::sink()).map(drop),
            })
        };
        let (mut own, mut plain, mut passes, mut heap) = (Vec::new(), Vec::new(), 0, 0);
        for _ in 0..REPEATS {
            prepare()?;
            plain.push(seconds(|| Ok(read_and_write(&files, &copy, 2 * parameters)?))?);
            fs::remove_file(&copy)?;
            prepare()?;
            let job = Job::new(clients.clone(), rule.parse()?, Context::new(HOSTILE));
            ALLOCATOR.reset_peak_usage();
            own.push(seconds(|| Ok(job.merge(&merged).map(drop)?))?);
            (passes, heap) = (job.progress.position().0, heap.max(ALLOCATOR.peak_usage()));
            fs::remove_dir_all(&merged)?;
        }
        let (own, plain, heap) = (least(own), least(plain), heap as f64 / 1e6);
        println!(
            "{rule:12} {from:5} {own:8.2} {plain:15.2} {:6.2} {passes:7} {heap:9.1}",
            own / plain
        );
    }
    Ok(())
}
