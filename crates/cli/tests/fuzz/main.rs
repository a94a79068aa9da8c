//! Feeds the parsers damaged copies of good input. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` explore
//! further.

mod config;
mod damage;
mod files;
mod grammar;
