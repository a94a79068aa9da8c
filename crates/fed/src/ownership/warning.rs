//! What a rule would do to owned entries.

use byzopt::{Aggregator, Context, Rows, RuleSpec};

use crate::attacks::Attack;

/// A larger federation is probed at this size, since a rule may cost n³ on n × n values.
const MOST_PROBED: usize = 100;
/// A smaller part of an owner's value counts as none of it.
const NEGLIGIBLE: f64 = 1e-6;

/// A warning if `rule` would freeze the entries of x that belong to one client each, or let this
/// many `attackers` reverse them. [`Simulation::with_owners`](crate::Simulation::with_owners) is
/// the cure.
///
/// The rule is tried on such messages, so that every rule and chain is judged by what it does.
///
/// ```
/// use byzopt_fed::ownership_warning;
///
/// assert!(ownership_warning(&"cwtm".parse()?, 25, 7, 0).is_some());
/// assert!(ownership_warning(&"gm".parse()?, 25, 7, 0).is_none());
/// assert!(ownership_warning(&"gm".parse()?, 25, 7, 7).is_some());
/// # Ok::<(), byzopt::Error>(())
/// ```
pub fn ownership_warning(
    rule: &RuleSpec,
    clients: usize,
    tolerated: usize,
    attackers: usize,
) -> Option<String> {
    let n = clients.min(MOST_PROBED);
    let scaled = |count: usize| Some(count.checked_mul(n)?.checked_div(clients)?.max(count.min(1)));
    let (f, attackers) = (scaled(tolerated)?, scaled(attackers)?);
    let moved = probe(rule, n, f, 0)?.iter().filter(|value| value.abs() > NEGLIGIBLE).count();
    let is_reversed = |passed: Vec<f64>| passed.iter().any(|&value| value < -NEGLIGIBLE);
    let effect = if moved == 0 {
        "would freeze x, so that no weight is learnt"
    } else if 2 * moved < n {
        "would freeze most of x, and move only a few clients' weights"
    } else if attackers > 0 && probe(rule, n, f, attackers).is_some_and(is_reversed) {
        "lets attackers reverse the steps of x, so that the weights may rank the wrong way round"
    } else {
        return None;
    };
    Some(format!(
        "`{rule}` {effect}: the weight of a sample, or any entry of x like it, belongs to one \
         client, and all others send 0 for it"
    ))
}

/// The aggregate when each honest client sends about 1 in an entry of its own, and the attackers
/// send the negative of the mean.
fn probe(rule: &RuleSpec, n: usize, f: usize, attackers: usize) -> Option<Vec<f64>> {
    let (honest, context) = (n.checked_sub(attackers)?, Context::new(f));
    let mut messages = vec![0.0; honest * honest];
    for client in 0..honest {
        messages[client * honest + client] = 1.0 + 0.1 * client as f64 / n as f64;
    }
    let (rows, bit_flip) = (Rows::from_flat(&messages, honest).ok()?, "bit-flip".parse::<Attack>());
    let forged = bit_flip.and_then(|attack| attack.forge(&rows, attackers, &context, None)).ok()?;
    messages.extend(forged.concat());
    let (rows, mut passed) = (Rows::from_flat(&messages, n).ok()?, vec![0.0; honest]);
    Aggregator::new(rule).aggregate(&rows, &context, &mut passed).ok()?;
    Some(passed)
}
