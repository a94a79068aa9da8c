//! All that a rule knows of the data.
//!
//! A rule is a small decision on n or n × n numbers, between a few passes over the d columns. It
//! asks for them through [`Passes`], and a *provider* makes them. Nothing of length d crosses that
//! interface. The provider holds one vector, *the point*, wherever it likes. A rule moves it by
//! naming a recipe, a [`Point`], and its last position is the rule's result.
//!
//! Distances and products add up over windows of columns, and each column of a recipe depends on
//! that column alone. So a provider never needs more than a window at a time. It need not even
//! store the point: it can keep the recipes, and work them out again for each window.
//!
//! [`engine`](crate::engine) is the provider for both ways, and [`device`](crate::device) that for a
//! GPU. The tests of this folder have a third, in plain loops, which is the shortest statement of
//! what each pass computes.

mod fault;
mod interface;
mod pairs;
mod products;
mod recipes;
#[cfg(test)]
mod tests;
mod units;

pub(crate) use fault::{Fault, NonFinite};
pub(crate) use interface::{CertificatePasses, Passes, Precision};
pub(crate) use pairs::{Pairs, entries_before};
pub(crate) use products::{Accuracy, MAX_CANCELLATION, Products, trusted_distance};
pub(crate) use recipes::{Centre, Point, Transform};
pub(crate) use units::{Direction, Factor, UnitVectors, distance_after};
