//! The provider of [`passes`](crate::passes).
//!
//! A pass reads n rows of d values, where d may be many millions. Memory is slower than arithmetic,
//! so the engine fetches each value once a pass, and does all its work while it is in the cache.
//!
//! # How a pass is cut up
//!
//! - A **tile** is all n rows over a few hundred columns, small enough to stay in the cache. It
//!   points into the caller's memory where it can, and is a copy where it crosses two segments.
//! - A **chunk** is a run of tiles, and is one job for a thread.
//! - A **kernel** is a function that does a pass's work on one tile.
//! - A **vector** is what one instruction works on: 4 to 16 neighbouring `f32` values of a row.
//!   Each of its places is a **lane**. A tile's width is a whole number of 64-byte **lines**, so
//!   every instruction set sees whole vectors, and no kernel has a loop for a remainder.
//!
//! Take `cwmed` on 25 rows of 10,005 `f32` values. A tile is 256 columns wide, or 25 KiB. The pass
//! has seven chunks: six of six tiles each, and one of the last 789 columns. That one has three
//! full tiles, a tile of one line, and five columns that are copied into a line and padded with
//! zeros.
//!
//! The kernel gives each column a lane, and sorts all lanes at once with nothing but `min` and
//! `max`. With three rows and four lanes, each step orders two of the rows:
//!
//! ```text
//!        given        order a, b    order b, c    order a, b
//! a    5  1  9  4     2  1  3  4    2  1  3  4    2  0  3  4
//! b    2  8  3  6     5  8  9  6    5  0  6  5    5  1  6  5    the four medians
//! c    7  0  6  5     7  0  6  5    7  8  9  6    7  8  9  6
//! ```
//!
//! A pass that sets the point, as this one does, writes each tile's columns of the output. A pass
//! that measures distances adds each tile's share to its chunk's totals. Where a rule wants both,
//! the second kernel runs on the tile while it is still in the cache. Pre-aggregators work the same
//! way: their rows are never stored, but made again from each tile on its way to the kernel.
//!
//! # Rows and points that are not in memory
//!
//! Rows in half precision or in files come from a reader. Each thread takes its tiles from a
//! **window** of its chunk, which is a run of tiles. The reader lends that if it has the values in
//! memory, and otherwise reads it into a buffer. Half precision is widened one tile at a time, or
//! only after sorting. The bits of the result are those of the same values in memory.
//!
//! The point need not be stored either. The provider then keeps its **trail**, the recipes that led
//! to it, and works them out again on each tile before the kernel sees it. Moving the point takes no
//! pass at all, and one last pass hands the result to the caller, window by window.
//!
//! # Why the bits do not depend on the threads
//!
//! A sum of floats depends on the order of its terms. Here the tiles and chunks follow from n, d
//! and the float type alone. Each chunk has totals of its own, and those are added in column order
//! once all are done. Threads decide only when a chunk runs, and segments only whether a tile is a
//! copy. The instruction set does matter, since it sets the number of lanes that a sum is spread
//! over.
//!
//! # NaN and infinity
//!
//! Clean rows are not scanned beforehand. A NaN or an infinity spoils any sum that it enters, so
//! the kernels look at their sums. Sorting would lose it, so that kernel also sums zero times each
//! value. The pass then stops with `Fault::NonFinite`. The aggregator finds the bad rows, drops
//! them, and runs the rule again.
//!
//! # Overflow and underflow
//!
//! An attacker may send the largest finite values, and honest rows may differ by the smallest.
//!
//! - A mean scales its terms by a power of two first, so its sum cannot overflow.
//! - A tile's squared distance is summed in the rows' own type. If it comes out too large or too
//!   small to trust, that one sum is done again at another scale.
//! - Totals over tiles are `Magnitude`s, which have no practical limit on their range.
//!
//! # Where things are
//!
//! | Files | Job |
//! |---|---|
//! | `provider`, `certificate` | Choose the kernels and the tiling for each pass |
//! | `source`, `input`, `tile`, `scratch` | The loop over chunks, windows and tiles, and its memory |
//! | `upcoming`; `widen`, `halves` | Fetching ahead; widening and sorting half precision |
//! | `point`, `place`, `trail`, `plan` | Working out a point; where it is; its recipes; a result that is not stored |
//! | `transform`, `mix`, `shared_sums`, `scale` | Transforms of the rows |
//! | `columns`, `network`, `merge`; `trim`, `near_median`, `middle` | Sorting; the order statistics |
//! | `listing`; `zero_one` | The sorting networks as data, for the proofs; their tests |
//! | `weighted`, `units` | Weighted sums |
//! | `distance`; `pairs`, `few_pairs`, `differences` | Distances to a point; between all rows |
//! | `gram`, `strips`, `centre` | Products of all rows |
//! | `sample` | Distances and signs in some of the columns |

#[cfg(test)]
mod back_ends;
mod centre;
mod certificate;
mod columns;
mod differences;
mod distance;
mod few_pairs;
mod gram;
mod halves;
mod input;
mod kept;
mod listing;
mod merge;
mod middle;
mod mix;
mod near_median;
mod network;
mod pairs;
mod place;
mod plan;
mod point;
mod provider;
mod sample;
mod scale;
mod scratch;
mod shared_sums;
mod source;
mod strips;
mod tile;
mod trail;
mod transform;
mod trim;
mod units;
mod upcoming;
mod weighted;
mod widen;
#[cfg(test)]
mod zero_one;

pub(crate) use input::Input;
pub use listing::sorting_networks;
pub use network::NetworkListing;
pub use place::Sink;
pub use plan::Plan;
pub(crate) use provider::Provider;
pub(crate) use scratch::Scratch;
pub(crate) use source::Source;
