//! What to search for, and how hard.

use std::rc::Rc;

use byzopt::{Aggregator, Error, Weights};

/// The most rows that `byzopt::certify` takes.
const MAX_ROWS: usize = 16_383;

/// The most values in one input. The search holds about a hundred inputs at a time.
const MAX_VALUES: usize = 1 << 18;

/// The settings of a search.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) n: usize,
    pub(super) f: usize,
    pub(super) kappa: Option<f64>,
    pub(super) tries: usize,
    pub(super) seed: u64,
    pub(super) dimension: Option<usize>,
    pub(super) range: f64,
    pub(super) weights: Option<Weights>,
    pub(super) restriction: Option<Restriction>,
}

/// What every input has to satisfy, for a κ that does not hold on all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Restriction {
    /// This row is in the set S.
    Honest(usize),
    /// The last value of every row is 0.
    LastColumnZero,
}

impl Options {
    /// A search over `n` rows of which `f` are Byzantine.
    pub fn new(n: usize, f: usize) -> Self {
        Self {
            n,
            f,
            kappa: None,
            tries: 20_000,
            seed: 0,
            dimension: None,
            range: 1e100,
            weights: None,
            restriction: None,
        }
    }

    /// The κ to beat. The default is the rule's own, if it states one.
    pub fn kappa(self, kappa: f64) -> Self {
        Self { kappa: Some(kappa), ..self }
    }

    /// The most inputs to try; 20,000 by default. Simplifying the worst one takes up to 2,000
    /// further calls of the rule.
    pub fn tries(self, tries: usize) -> Self {
        Self { tries, ..self }
    }

    /// The seed of the search; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fixes the length of the rows. By default the search tries lengths from 1 to 16.
    pub fn dimension(self, dimension: usize) -> Self {
        Self { dimension: Some(dimension), ..self }
    }

    /// Keeps every value other than 0 between 1/`range` and `range` in size. At the default, 1e100,
    /// squared distances neither overflow nor underflow. `f64::MAX` tests a rule against both.
    pub fn range(self, range: f64) -> Self {
        Self { range, ..self }
    }

    /// Tests the inequality with the weighted mean and variance. Weight i is that of row i in every
    /// input, and in the witness.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }

    pub(crate) fn restricted(self, restriction: Option<Restriction>) -> Self {
        Self { restriction, ..self }
    }

    pub(super) fn honest(&self) -> usize {
        self.n - self.f
    }

    /// Each row's share of the weight, if they differ.
    pub(super) fn shares(&self) -> Option<Rc<[f64]>> {
        let shares = self.weights.as_ref()?.shares();
        shares.iter().any(|&share| share != shares[0]).then(|| shares.into())
    }

    /// What `cwtm` guarantees. The κ of the other robust rules are powers of it, up to a factor.
    pub(super) fn kappa_of_cwtm(&self) -> Result<f64, Error> {
        let mut cwtm: Aggregator<f64> = "cwtm".parse()?;
        cwtm.set_weights(self.weights.clone())?;
        Ok(cwtm.guarantee(self.n, self.f)?.kappa().unwrap_or(0.0))
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let Self { n, kappa, tries, dimension, range, .. } = *self;
        // It refuses the sizes and the weights that no rule tolerates.
        self.kappa_of_cwtm()?;
        let longest = MAX_VALUES / n;
        let cause = if n > MAX_ROWS {
            format!("n can be at most {MAX_ROWS}, not {n}")
        } else if let Some(kappa) = kappa.filter(|kappa| !(0.0..=f64::MAX).contains(kappa)) {
            format!("kappa must be finite and not negative, not {kappa}")
        } else if tries == 0 {
            "tries must be at least 1, not 0".into()
        } else if let Some(d) = dimension.filter(|d| !(1..=longest).contains(d)) {
            format!("with n={n} the dimension must be from 1 to {longest}, not {d}")
        } else if !(1.0..=f64::MAX).contains(&range) {
            format!("the range must be finite and at least 1, not {range}")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(cause))
    }
}
