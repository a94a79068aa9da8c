//! The built-in rules. Each file holds one rule: its guarantee, the passes that it asks for, and a
//! naive version to test against. A line in [`CATALOGUE`] makes it known to the parser, the tests
//! and the benchmarks. Rules see the data only through [`passes`](crate::passes).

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
mod splitmix;
mod tm;

pub(crate) use definition::{AnyRule, Entry, Named, NamedRule, NamedStage, Part};
pub(crate) use monna::missing_pivot;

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
