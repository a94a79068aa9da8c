//! What a rule is told with each call.

/// The circumstances of one call. They arrive with the rows because clients come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    f: usize,
    seed: u64,
    round: u64,
}

impl Context {
    /// A call that must tolerate `f` Byzantine rows, with seed 0 in round 0.
    pub fn new(f: usize) -> Self {
        Self { f, seed: 0, round: 0 }
    }

    /// Sets what a randomised rule derives its draws from.
    #[must_use]
    pub fn seeded(self, seed: u64, round: u64) -> Self {
        Self { seed, round, ..self }
    }

    /// The number of Byzantine rows to tolerate.
    pub fn f(&self) -> usize {
        self.f
    }

    /// The seed of the run.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The round of the run.
    pub fn round(&self) -> u64 {
        self.round
    }

    pub(crate) fn after_dropping(self, faulty: usize) -> Self {
        Self { f: self.f - faulty, ..self }
    }
}
