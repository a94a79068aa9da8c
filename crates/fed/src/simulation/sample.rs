//! Drawing the clients of a round, and what does not go together with that.
//!
//! The rule is always told `tolerated`, since a server does not know how many attackers it has drawn.

use byzopt::{Aggregator, Real};
use statrs::distribution::{DiscreteCDF, Hypergeometric};

use crate::error::{Error, ensure, require};
use crate::own::AnyAttack;
use crate::settings::Settings;
use crate::stream::{Moment, Purpose};

/// The size of a sample that leaves some of the `clients` out, if the settings ask for one.
pub(super) fn size(settings: &Settings, clients: usize) -> Option<usize> {
    settings.sample.filter(|&size| size != clients)
}

/// The clients of the round, in rising order. All its exchanges have the same ones.
pub(super) fn draw(moment: Moment, clients: usize, size: usize) -> Vec<usize> {
    let stream = &mut Moment { exchange: 0, ..moment }.server_stream(Purpose::Sample);
    let mut drawn = rand::seq::index::sample(stream, clients, size).into_vec();
    drawn.sort_unstable();
    drawn
}

pub(super) fn validate<T: Real>(
    settings: &Settings,
    rule: &Aggregator<T>,
    clients: usize,
) -> Result<(), Error> {
    let Some(size) = size(settings, clients) else { return Ok(()) };
    let range = format!("from 1 to {clients}, the number of clients");
    require((1..clients).contains(&size), "`sample`", &range, size)?;
    let Settings { solver, tolerated, .. } = *settings;
    ensure!(
        solver.traits().allows_sampling,
        "`{solver}` keeps values for each client from round to round, so it takes no `sample`"
    );
    ensure!(rule.weights().is_none(), "the rule's weights go by row, so it takes no `sample`");
    ensure!(
        rule.pivot().is_none(),
        "the rule trusts one client's row, which a `sample` may leave out"
    );
    rule.guarantee(size, tolerated).map(drop).map_err(|cause| {
        Error::Invalid(format!(
            "the rule cannot tolerate {tolerated} among a sample of {size} clients: {cause}; raise \
             `sample`, or lower `tolerated`, the f that the rule is told"
        ))
    })
}

/// A sample may lack any honest client, so the attack must be valid with none.
pub(super) fn validate_attack(attack: &AnyAttack) -> Result<(), Error> {
    ensure!(
        attack.validate(0).is_ok(),
        "`{attack}` needs one particular honest client, whom a `sample` may leave out; \
         `mimic(client=auto)` chooses among those drawn"
    );
    Ok(())
}

/// A warning if a sample of the `clients` can hold more of the `attackers` than are tolerated.
#[doc(hidden)]
pub fn sampling_warning(settings: &Settings, clients: usize, attackers: usize) -> Option<String> {
    let (size, tolerated) = (size(settings, clients)?, settings.tolerated);
    let drawn = Hypergeometric::new(clients as u64, attackers as u64, size as u64).ok()?;
    (attackers.min(size) > tolerated).then(|| {
        format!(
            "a sample of {size} can hold more of the {attackers} attackers than the {tolerated} \
             tolerated, and then no guarantee holds; the chance is {:.1e} in each round",
            drawn.sf(tolerated as u64)
        )
    })
}

/// The fewest attackers that none of `rounds` samples exceeds, except with the probability `risk`.
///
/// It is the least t with `rounds` · P(a sample holds more than t) ≤ `risk`, where each sample is a
/// uniform draw of `size` of the `clients`, which the attackers can neither foresee nor steer.
///
/// # Errors
///
/// If an argument is out of its range.
#[doc(hidden)]
pub fn attackers_in_samples(
    clients: usize,
    attackers: usize,
    size: usize,
    rounds: u64,
    risk: f64,
) -> Result<usize, Error> {
    require(attackers <= clients, "f", &format!("at most n = {clients}"), attackers)?;
    require((1..=clients).contains(&size), "sample", &format!("from 1 to n = {clients}"), size)?;
    require(rounds > 0, "rounds", "at least 1", rounds)?;
    require(risk > 0.0 && risk < 1.0, "risk", "above 0 and below 1", risk)?;
    let drawn = Hypergeometric::new(clients as u64, attackers as u64, size as u64)
        .map_err(|cause| Error::Invalid(cause.to_string()))?;
    let counts = Vec::from_iter(0..attackers.min(size) as u64);
    Ok(counts.partition_point(|&count| rounds as f64 * drawn.sf(count) > risk))
}
