//! The list of all claims, and the look-up by id.

use std::sync::LazyLock;

use byzopt::grammar::Call;

use super::types::Claim;
use super::{afbo, br_fedbi, kappa, lower_bound};

/// Each subject lists its own claims, in the order of the table.
static CATALOGUE: LazyLock<Vec<Claim>> =
    LazyLock::new(|| [kappa::CLAIMS, lower_bound::CLAIMS, br_fedbi::CLAIMS, afbo::CLAIMS].concat());

/// Every claim, in the order of the table.
pub fn all() -> &'static [Claim] {
    &CATALOGUE
}

/// The claim with this id. Case does not matter.
///
/// # Errors
///
/// If there is none. The message names the nearest id.
pub fn find(id: &str) -> Result<&'static Claim, byzopt::Error> {
    let wanted = Call::parse(id).map_err(byzopt::Error::Invalid)?;
    wanted.finish().map_err(byzopt::Error::Invalid)?;
    all().iter().find(|claim| claim.id == wanted.name()).ok_or_else(|| {
        let known: Vec<&str> = all().iter().map(Claim::id).collect();
        byzopt::Error::Invalid(wanted.unknown("claim", &known))
    })
}
