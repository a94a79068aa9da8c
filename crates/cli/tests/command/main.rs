//! Tests that run the `byzopt` binary as a user does.

mod aggregate;
mod asynchronous;
mod certify;
mod config;
mod data;
mod doubts;
mod general;
mod harness;
mod kappa;
mod keys;
mod limits;
mod linear;
mod models;
mod names;
mod npy;
mod outputs;
mod plot;
mod published;
mod real_updates;
mod resume;
mod run;
mod saved;
mod server;
mod sweep;
mod text;
mod theory;
