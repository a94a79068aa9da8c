//! Gaussian noise, and the bias that attackers can cause with its help.

use byzopt_fed::{Batch, Error};
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{Binomial, Continuous, ContinuousCDF, DiscreteCDF, Normal};

/// A function whose every call gives the mean of a batch of standard normals. Without noise it
/// gives zeros, which saves the cost of seeding a generator.
pub(crate) fn batch_noise(batch: &Batch, is_noisy: bool) -> impl FnMut() -> f64 + use<> {
    let mut rng = is_noisy.then(|| batch.rng());
    let scale = (batch.size() as f64).sqrt().recip();
    move || rng.as_mut().map_or(0.0, |rng| scale * rng.sample::<f64, _>(StandardNormal))
}

/// τ: the expected mean of the n − 2f largest of n − f standard normals.
///
/// When f attackers stand far above the honest messages, `cwtm` keeps just those values, so noise
/// of standard deviation σ biases it by τσ. That bias is BR-FedBi's noise floor.
///
/// # Errors
///
/// If 2f ≥ n.
pub fn trimmed_noise_bias(n: usize, f: usize) -> Result<f64, Error> {
    byzopt::kappa_lower_bound(n, f)?;
    if f == 0 {
        return Ok(0.0);
    }
    const STEP: f64 = 1.0 / 128.0;
    let (normal, honest) = (Normal::standard(), (n - f) as u64);
    // A value t is kept if at least f of the other honest values lie below it.
    let term = |t: f64| {
        let kept = Binomial::new(normal.cdf(t), honest - 1).map(|below| below.sf(f as u64 - 1));
        t * normal.pdf(t) * kept.unwrap_or(f64::NAN)
    };
    let integral: f64 = (-1024..=1024).map(|index| term(f64::from(index) * STEP) * STEP).sum();
    Ok(integral * honest as f64 / (n - 2 * f) as f64)
}
