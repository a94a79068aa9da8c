//! What the oracles of this crate share.

use byzopt_fed::Batch;
use rand::RngExt;
use rand_distr::StandardNormal;

/// A function whose every call gives the mean of a batch of standard normals. Without noise it
/// gives zeros, which saves the cost of seeding a generator.
pub(crate) fn batch_noise(batch: &Batch, is_noisy: bool) -> impl FnMut() -> f64 + use<> {
    let mut rng = is_noisy.then(|| batch.rng());
    let scale = (batch.size() as f64).sqrt().recip();
    move || rng.as_mut().map_or(0.0, |rng| scale * rng.sample::<f64, _>(StandardNormal))
}

/// Writes entry `index` of a derivative. It is computed only if the caller asked for it.
pub(crate) fn fill(out: &mut Option<&mut [f64]>, index: usize, value: impl FnOnce() -> f64) {
    if let Some(out) = out {
        out[index] = value();
    }
}
