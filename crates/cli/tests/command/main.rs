//! Tests that run the `byzopt` binary as a user does.

mod aggregate;
mod certify;
mod doubts;
mod general;
mod harness;
mod kappa;
mod npy;
mod real_updates;
mod text;
mod theory;
