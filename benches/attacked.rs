//! How much longer attackers can make each rule take.
//!
//! `cargo bench --bench attacked` runs n=25, f=12, d=2,000 in `f32` on one thread.
//! `BYZOPT_BENCH=n,f,d` sets another shape, and an argument picks one rule.

use std::time::Instant;

use byzopt::{Aggregator, Context, Rows, RuleSpec};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// One value of one of the f attackers.
struct Place {
    attacker: usize,
    column: usize,
    f: usize,
    /// What an honest client would send.
    honest: f32,
    /// The length of an honest row.
    length: f32,
}

impl Place {
    /// From 0 for the first attacker to almost 1 for the last.
    fn rank(&self) -> f32 {
        self.attacker as f32 / self.f as f32
    }

    /// Each attacker on an axis of its own, at this many honest lengths.
    fn on_axis(&self, lengths: f32) -> f32 {
        if self.column == self.attacker { lengths * self.length } else { 0.0 }
    }
}

type Attack = fn(&Place) -> f32;

const ATTACKS: [(&str, Attack); 11] = [
    ("largest floats", |at| f32::MAX.copysign(at.honest)),
    ("subnormal", |at| at.honest * 1e-40),
    ("one NaN", |at| if at.attacker == 0 && at.column == 0 { f32::NAN } else { at.honest }),
    ("copies", |_| 3.0),
    ("tight cluster", |at| 0.1 + at.honest * 1e-4),
    ("far cloud", |at| 100.0 + at.honest),
    ("wider cloud", |at| at.honest * 1.02),
    ("many scales", |at| at.honest * 1e30_f32.powf(at.rank())),
    ("axes, close lengths", |at| at.on_axis(1e3 * (1.0 + 1e-3 * at.rank()))),
    ("axes, crowded lengths", |at| at.on_axis(1e3 * (2.0 - at.rank().powi(2)))),
    ("axes, many scales", |at| at.on_axis(1e3 * 1e20_f32.powf(at.rank()))),
];

/// The least time of some calls, in seconds.
fn time(rule: &RuleSpec, data: &[f32], n: usize, f: usize) -> Result<f64, byzopt::Error> {
    let rows = Rows::from_flat(data, n)?;
    let (mut rule, mut out) = (Aggregator::new(rule), vec![0.0; rows.d()]);
    let (mut least, began) = (f64::INFINITY, Instant::now());
    while least.is_infinite() || began.elapsed().as_secs_f64() < 0.05 {
        let start = Instant::now();
        rule.aggregate(&rows, &Context::new(f), &mut out)?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shape = std::env::var("BYZOPT_BENCH").unwrap_or("25,12,2000".into());
    let [n, f, d] = shape.split(',').map(str::parse).collect::<Result<Vec<usize>, _>>()?[..] else {
        return Err("BYZOPT_BENCH must be n,f,d".into());
    };
    let rules = match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(rule) => vec![rule.parse()?],
        None => RuleSpec::catalogue(),
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let normals = ChaCha8Rng::seed_from_u64(0).sample_iter(StandardNormal);
    let honest: Vec<f32> = normals.take(n * d).collect();

    println!("n={n}, f={f}, d={d}\n{:<16}{:>12}{:>12}{:>8}", "", "usual ms", "worst ms", "times");
    for rule in rules.iter().filter(|rule| rule.guarantee(n, f).is_ok()) {
        let (usual, mut worst) = (time(rule, &honest, n, f)?, (0.0, ""));
        for (name, attack) in ATTACKS {
            let mut data = honest.clone();
            for (index, value) in data[(n - f) * d..].iter_mut().enumerate() {
                let (attacker, column, length) = (index / d, index % d, (d as f32).sqrt());
                *value = attack(&Place { attacker, column, f, honest: *value, length });
            }
            let seconds = time(rule, &data, n, f)?;
            if seconds > worst.0 {
                worst = (seconds, name);
            }
        }
        let (usual, (worst, name)) = (usual * 1e3, (worst.0 * 1e3, worst.1));
        println!("{rule:<16}{usual:>12.2}{worst:>12.2}{:>8.1}  {name}", worst / usual);
    }
    Ok(())
}
