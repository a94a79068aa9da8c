//! All that a rule knows of the data.
//!
//! Nearly every rule is a small decision on n or n × n numbers, between a few passes over the d
//! columns. The rule asks for those passes through [`Passes`], and a *provider* makes them:
//!
//! | Pass | Method | Gives |
//! |---|---|---|
//! | Squared distances between the rows | [`Passes::pairs`] | n × n numbers |
//! | Distances to a point, or norms | [`Passes::squared_distances`] | n numbers |
//! | Products of the rows with a direction | [`Passes::direction`] | n numbers |
//! | Order statistics of each column, or a weighted sum of the rows | [`Passes::move_to`] | the point |
//!
//! Nothing of length d crosses the interface. The provider holds one vector, *the point*, wherever
//! it likes. A rule moves it by naming a [`Point`], and its last position is the rule's result.
//!
//! The first three passes add up over windows of columns, and in the last each column depends on
//! that column alone. So a provider never needs more than a window at a time. It need not even
//! store the point: it can keep the recipes, and work them out again for each window.
//!
//! The provider for rows in memory is [`engine`](crate::engine). The tests of this folder have a
//! second one, in plain loops, which is the shortest statement of what each pass computes.

mod fault;
mod interface;
mod pairs;
mod precision;
mod products;
mod recipes;
#[cfg(test)]
mod tests;
mod units;

pub(crate) use fault::{Fault, NonFinite};
pub(crate) use interface::{OutputPasses, Passes, Shape};
pub(crate) use pairs::{Pairs, entries_before};
pub(crate) use precision::Precision;
pub(crate) use products::{Products, trusted_distance};
pub(crate) use recipes::{Centre, Point, Transform};
pub(crate) use units::{Direction, Factor, UnitVectors, distance_after};
