//! Generators of rows.

use byzopt::Real;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

pub fn gaussian<T: Real>(n: usize, d: usize, seed: u64) -> Vec<Vec<T>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..n).map(|_| (0..d).map(|_| T::narrow(rng.sample(StandardNormal))).collect()).collect()
}

#[derive(Clone, Debug)]
pub struct Input<T> {
    pub rows: Vec<Vec<T>>,
    pub f: usize,
}

#[derive(Clone, Copy, Debug)]
enum Cloud {
    Gaussian,
    /// Two values a coordinate, which is where the constants are tight.
    TwoPoint,
    Collinear,
    /// Far from the origin, this many units in the last place wide.
    Cluster(f64),
}

#[derive(Clone, Copy, Debug)]
enum Attacker {
    Honest,
    OneBadValue(f64),
    Largest,
    LargestOnce,
    Subnormal,
    Zero,
    Copy,
    NearMiss(f64),
    /// At 10 to this power times the honest scale.
    Far(f64),
    /// The attacker before, times this factor.
    Follower(f64),
}

fn attacker() -> impl Strategy<Value = Attacker> {
    use prop::sample::select;
    prop_oneof![
        select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY]).prop_map(Attacker::OneBadValue),
        select(vec![Attacker::Largest, Attacker::LargestOnce]),
        select(vec![Attacker::Honest, Attacker::Subnormal, Attacker::Zero]),
        Just(Attacker::Copy),
        select(vec![1.0, 30.0, 1e4]).prop_map(Attacker::NearMiss),
        prop_oneof![-1.0..1.5, 1.5..8.0, -300.0..300.0].prop_map(Attacker::Far),
        select(vec![1.0, 1.0, -1.0, 1.5]).prop_map(Attacker::Follower),
    ]
}

/// Up to `max_n` rows at any scale of `T`, of which up to f are hostile.
pub fn hostile<T: Real>(max_n: usize, max_d: usize) -> impl Strategy<Value = Input<T>> {
    let limit = if size_of::<T>() == 4 { 30 } else { 290 };
    let exponent = prop_oneof![Just(0), Just(limit), Just(-limit), -limit..=limit];
    let cloud = prop_oneof![
        prop::sample::select(vec![Cloud::Gaussian, Cloud::TwoPoint, Cloud::Collinear]),
        prop::sample::select(vec![1.0, 100.0, 1e4]).prop_map(Cloud::Cluster),
    ];
    let attackers = (1..=max_n).prop_flat_map(|n| {
        let most = (n - 1) / 2;
        let f = prop_oneof![Just(most), 0..=most];
        (Just(n), f.prop_flat_map(|f| prop::collection::vec(attacker(), f)))
    });
    let d = prop_oneof![1..=3_usize, 1..=max_d];
    (attackers, d, exponent, cloud, any::<u64>()).prop_map(
        |((n, attackers), d, exponent, cloud, seed)| {
            build(n, d, 10_f64.powi(exponent), cloud, &attackers, seed)
        },
    )
}

fn build<T: Real>(
    n: usize,
    d: usize,
    scale: f64,
    cloud: Cloud,
    attackers: &[Attacker],
    seed: u64,
) -> Input<T> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (largest, epsilon) = (T::max_value().widen(), T::epsilon().widen());
    let shape = |row: Vec<f64>| -> Vec<f64> {
        let value = |j: usize| match cloud {
            Cloud::Gaussian => row[j],
            Cloud::TwoPoint => f64::from(row[j] > 0.0),
            Cloud::Collinear => row[0] * (j + 1) as f64,
            Cloud::Cluster(width) => 1.0 + width * epsilon * row[j],
        };
        (0..d).map(|j| scale * value(j)).collect()
    };
    let mut rows: Vec<Vec<f64>> = gaussian(n, d, seed).into_iter().map(shape).collect();
    for (i, &attacker) in attackers.iter().enumerate() {
        let (victim, column) = (rows[rng.random_range(0..n)].clone(), rng.random_range(0..d));
        let leader = rows[i.saturating_sub(1)].clone();
        for (j, x) in rows[i].iter_mut().enumerate() {
            let sign = if rng.random() { 1.0 } else { -1.0 };
            *x = match attacker {
                Attacker::OneBadValue(value) if j == column => value,
                Attacker::LargestOnce if j == column => sign * largest,
                Attacker::Honest | Attacker::OneBadValue(_) | Attacker::LargestOnce => *x,
                Attacker::Largest => sign * largest,
                Attacker::Subnormal => sign * T::min_positive_value().widen() * epsilon,
                Attacker::Zero => 0.0,
                Attacker::Copy => victim[j],
                Attacker::NearMiss(ulps) => {
                    (victim[j] * (1.0 + sign * ulps * epsilon)).clamp(-largest, largest)
                }
                Attacker::Far(power) => (scale * 10_f64.powf(power)).min(largest),
                Attacker::Follower(factor) => (leader[j] * factor).clamp(-largest, largest),
            };
        }
    }
    rand::seq::SliceRandom::shuffle(&mut rows[..], &mut rng);
    let rows = rows.iter().map(|row| row.iter().map(|&x| T::narrow(x)).collect()).collect();
    Input { rows, f: attackers.len() }
}

/// Every subset of `size` of the `items`.
pub fn subsets(items: &[usize], size: usize) -> Vec<Vec<usize>> {
    let members =
        |mask: u32| (0..items.len()).filter(|i| mask >> i & 1 == 1).map(|i| items[i]).collect();
    (0..1_u32 << items.len())
        .filter(|mask| mask.count_ones() as usize == size)
        .map(members)
        .collect()
}

impl<T: Real> Input<T> {
    pub fn finite_rows(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&i| self.rows[i].iter().all(|x| x.is_finite())).collect()
    }

    /// Every set of rows that could be the honest one.
    pub fn candidates(&self) -> Vec<Vec<usize>> {
        subsets(&self.finite_rows(), self.rows.len() - self.f)
    }
}
