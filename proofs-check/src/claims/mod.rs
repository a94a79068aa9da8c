//! Statements of the two papers and of this project, each with a computation that tests it.
//!
//! ```
//! use byzopt_proofs::claims::{self, Verdict};
//!
//! let claim = claims::find("kappa-strict")?;
//! let outcome = claim.check(0);
//! assert!(outcome.verdict() == Verdict::Refuted && outcome.passed());
//! assert!(!claim.control(0).passed());
//! # Ok::<(), byzopt::Error>(())
//! ```

mod afbo_scalar;
mod aggregation_error;
mod appendix_e;
mod claim;
mod contraction;
mod finding;
mod fit;
mod honest;
mod inequality;
mod outcome;
mod page;
mod proved;
mod published;
mod quadratic;
mod rational;
mod runs;
mod searched;
mod trimming;

mod afbo_lemma_2;
mod afbo_lemma_7;
mod afbo_rate;
mod afbo_stale_step;
mod corollary_1;
mod kappa_arc;
mod kappa_bucket;
mod kappa_cwmed;
mod kappa_cwtm;
mod kappa_gm;
mod kappa_krum;
mod kappa_lower_bound;
mod kappa_mda;
mod kappa_meamed;
mod kappa_monna;
mod kappa_multikrum;
mod kappa_nnm;
mod kappa_none;
mod kappa_rfa;
mod kappa_rfa_unguarded;
mod kappa_smea;
mod kappa_strict;
mod kappa_tm;
mod lemma_1;
mod lemma_13;
mod lemma_14;
mod lemma_18;
mod lemma_19;
mod lemma_2;
mod lemma_3;
mod lemma_9;
mod theorem_1;
mod theorem_2;
mod theorem_3;
mod theorem_4;

#[cfg(test)]
mod properties;

pub use claim::Claim;
pub use finding::{Finding, Relation};
pub use outcome::{Evidence, Outcome, Verdict, Witness};
pub use page::markdown;
pub use published::published_kappa;

use byzopt::grammar::Call;
use claim::{Checked, Fallible, Trial};
use outcome::Observations;

/// A new claim is one file and one line here.
#[rustfmt::skip]
const CATALOGUE: &[Claim] = &[
    kappa_lower_bound::CLAIM,
    kappa_strict::CLAIM,
    kappa_cwtm::CLAIM,
    kappa_cwmed::CLAIM,
    kappa_krum::CLAIM,
    kappa_gm::CLAIM,
    kappa_rfa::CLAIM,
    kappa_nnm::CLAIM,
    kappa_tm::CLAIM,
    kappa_rfa_unguarded::CLAIM,
    kappa_multikrum::CLAIM,
    kappa_none::KEEPING_MORE,
    kappa_meamed::CLAIM,
    kappa_mda::CLAIM,
    kappa_smea::CLAIM,
    kappa_smea::TIGHT,
    kappa_monna::CLAIM,
    kappa_monna::MIXED,
    kappa_none::HOSTILE_PIVOT,
    kappa_arc::CLAIM,
    kappa_bucket::CLAIM,
    kappa_none::CCLIP,
    kappa_none::CLIP,
    lemma_1::CLAIM,
    lemma_2::CLAIM,
    lemma_3::CLAIM,
    theorem_1::CLAIM,
    corollary_1::CLAIM,
    theorem_2::CLAIM,
    theorem_3::CLAIM,
    theorem_4::CLAIM,
    lemma_9::CLAIM,
    lemma_13::CLAIM,
    lemma_14::CLAIM,
    lemma_18::CLAIM,
    lemma_19::CLAIM,
    afbo_lemma_7::CLAIM,
    afbo_lemma_2::CLAIM,
    afbo_stale_step::CLAIM,
    afbo_rate::CLAIM,
];

/// Every claim, in the order of the table.
pub fn all() -> &'static [Claim] {
    CATALOGUE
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
