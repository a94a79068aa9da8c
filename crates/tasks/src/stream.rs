//! Random streams, one for each use of a seed.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// The numbers select the stream, so they must never change.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Test = 1,
    Holdout = 2,
    Split = 3,
    Start = 4,
    Corruption = 5,
}

pub(crate) fn stream(seed: u64, purpose: Purpose) -> ChaCha8Rng {
    let mut stream = ChaCha8Rng::seed_from_u64(seed);
    stream.set_stream(purpose as u64);
    stream
}
