//! Settings that are allowed, but may not be what the user meant.

use byzopt_fed::{Attack, ownership_warning};

use super::keys::{BY_OWNER, DATA, INNER_STALENESS, LOCAL_STEPS, OUTER_STALENESS, QUORUM, TASK};
use super::resolved::Config;
use super::values::Values;

/// The keys that only some solvers use.
const BY_SOLVER: [&str; 4] =
    [OUTER_STALENESS.name, INNER_STALENESS.name, QUORUM.name, LOCAL_STEPS.name];

impl Config {
    /// `given` holds the keys that this config was resolved from.
    pub(crate) fn warnings(&self, given: &Values) -> Vec<String> {
        let scope = |key| match self.values.toml(DATA.name) {
            _ if BY_SOLVER.contains(&key) => self.solver().to_string(),
            Some(data) => format!("{} with data = {data}", self.shown(TASK.name)),
            None => "the quadratic task".into(),
        };
        let idle = given.iter().filter(|(key, _)| self.values.toml(key).is_none());
        let mut warnings: Vec<_> =
            idle.map(|(key, _)| format!("`{key}` has no effect on {}", scope(key))).collect();
        if self.attack != Attack::default() && self.byzantine == 0 {
            warnings.push("`byzantine` is 0, so no client attacks".into());
        }
        let batch = self.settings.batch;
        let refresh = self.solver().page_refresh(batch);
        if let Some(refresh) = refresh.filter(|&refresh| batch.saturating_mul(batch) >= refresh) {
            warnings.push(format!(
                "the rate of BR-FedBiP is proved for b < sqrt(b'), but b is {batch} and b' is \
                 {refresh}; `batch` and `{}(refresh=..)` set them",
                self.solver().name()
            ));
        }
        // A rule that aggregates the weights may freeze them, or let attackers reverse them.
        if self.is_cleaning() && self.learning().is_some_and(|learning| !learning.by_owner) {
            let (f, key) = (self.settings.tolerated, BY_OWNER.name);
            let risk = ownership_warning(&self.rule, self.clients, f, self.attackers());
            let cure = format!("`{key} = true` takes each weight from its own client");
            warnings.extend(risk.map(|risk| format!("{risk}. {cure}")));
        }
        warnings
    }
}
