//! What a call asks for, beside its updates.

use std::sync::Arc;

use byzopt::Weights;

use crate::error::{Error, Result};
use crate::policy::{Choice, Policy};
use crate::progress::Progress;

/// The settings of one call.
pub struct Options {
    /// Which rule each entry gets.
    pub policy: Policy,
    /// The number of hostile clients to tolerate.
    pub f: usize,
    /// What the server's model is for, if there is one.
    pub role: Role,
    /// Whether the clients may send only a part of the server's model, as they always may of a base.
    /// An entry that most of them lack is then skipped.
    pub partial: bool,
    /// The server's own weight for each client.
    pub weights: Option<Weights>,
    /// Whether to aggregate the products of LoRA's factors in place of the factors.
    pub lora: bool,
    /// Whether to measure each client's distance to the result, and its influence.
    pub explain: bool,
    /// Whether the aggregators serve another call, so that a rule's state is worth its memory.
    pub keeps_state: bool,
    /// Where the work is counted.
    pub progress: Arc<Progress>,
}

/// What the server's model is for. It always sets the structure and the dtypes.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// For nothing else.
    Like,
    /// Every rule sees the differences from it.
    Relative,
    /// The clients started from it. The rules that measure from zero see the differences from it,
    /// which to the others would only add rounding errors. Skipped entries take its values.
    Base,
}

impl Options {
    /// A call with no further options.
    pub fn new(policy: Policy, f: usize) -> Self {
        let (role, weights, progress) = (Role::Like, None, Arc::default());
        let [partial, lora, explain, keeps_state] = [false; 4];
        Self { policy, f, role, partial, weights, lora, explain, keeps_state, progress }
    }

    /// Refuses what one of the rules cannot do on `n` clients, before any long work.
    pub(crate) fn require_usable(&self, n: usize) -> Result<()> {
        if self.policy.has_own() && (self.explain || self.weights.is_some()) {
            let cause =
                "a rule of your own takes no weights, and does not tell each client's influence";
            return Err(Error::Invalid(format!(
                "{cause}; `weights` and `explain` need a built-in one"
            )));
        }
        let rules = self.policy.rules().iter().filter(|_| self.weights.is_some());
        for mut aggregator in rules.filter_map(Choice::aggregator::<f64>) {
            aggregator.set_weights(self.weights.clone())?;
            aggregator.guarantee(n, self.f)?;
        }
        Ok(())
    }
}
