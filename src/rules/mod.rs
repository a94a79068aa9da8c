//! The built-in rules. Each file holds one rule: its guarantee, its tuned path and its naive twin.
//! A line in [`CATALOGUE`] makes it known to the parser, the tests and the benchmarks.

mod arc;
mod bucket;
mod bulyan;
mod caf;
mod cclip;
mod clip;
mod cwmed;
mod cwtm;
mod definition;
mod gm;
mod krum;
mod mda;
mod meamed;
mod mean;
mod monna;
mod multikrum;
mod naive;
mod nnm;
mod rfa;
mod smea;
mod tm;

pub(crate) use definition::{AnyRule, AnyStage, Dispatch, Part};
pub(crate) use monna::missing_pivot;

use crate::grammar::Call;

/// A name and how to build what it stands for.
pub(crate) struct Entry {
    name: &'static str,
    build: fn(&mut Call) -> Result<Part, String>,
}

pub(crate) const CATALOGUE: &[Entry] = &[
    mean::ENTRY,
    cwmed::ENTRY,
    cwtm::ENTRY,
    krum::ENTRY,
    gm::ENTRY,
    tm::ENTRY,
    rfa::ENTRY,
    multikrum::ENTRY,
    bulyan::ENTRY,
    meamed::ENTRY,
    mda::ENTRY,
    smea::ENTRY,
    caf::ENTRY,
    monna::ENTRY,
    cclip::ENTRY,
    nnm::ENTRY,
    bucket::ENTRY,
    clip::ENTRY,
    arc::ENTRY,
];

/// Names that libraries use for different rules, with the candidates.
const AMBIGUOUS: &[(&str, &str)] = &[
    ("median", "`cwmed` (coordinate-wise) or `gm` (geometric)"),
    ("trimmedmean", "`cwtm` (coordinate-wise) or `tm` (by distance to the mean; not robust)"),
];

impl Entry {
    /// None if a parameter has no default.
    pub(crate) fn with_defaults(&self) -> Option<Part> {
        Call::parse(self.name).and_then(build).ok()
    }
}

pub(crate) fn build(mut call: Call) -> Result<Part, String> {
    if let Some(entry) = CATALOGUE.iter().find(|entry| entry.name == call.name()) {
        let part = (entry.build)(&mut call)?;
        return call.finish().map(|()| part);
    }
    let name = call.name();
    match AMBIGUOUS.iter().find(|(word, _)| *word == name.replace('-', "")) {
        Some((_, candidates)) => {
            Err(format!("`{name}` means different rules in different libraries; say {candidates}"))
        }
        None => Err(call.unknown("rule", &CATALOGUE.iter().map(|e| e.name).collect::<Vec<_>>())),
    }
}
