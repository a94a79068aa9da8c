//! `byzopt._native`: the private half of the Python package. The Python half turns what users have
//! into plain arrays and back; every rule, attack and solver runs here.

mod arguments;
mod bytes;
mod device;
mod errors;
mod falsify;
mod halves;
mod memory;
mod merge;
mod models;
mod node;
mod oracle;
mod rules;
mod setup;
mod simulation;
mod tensors;
mod threads;
mod updates;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        errors::{DeviceFailed, Faulty, FaultyModels},
        falsify::falsify,
        halves::{Server, reply},
        memory::{Memory, before_fork, end_fork},
        merge::merge,
        models::{aggregate_models, certify, forge, skipped},
        node::dtype_names,
        oracle::{Batch, check_derivatives},
        rules::{
            aggregate, aggregate_on_device, attack_names, cap_weights, guarantee, rule_name,
            rule_names,
        },
        setup::defaults,
        simulation::Simulation,
        threads::{after_fork, get_threads, set_threads},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
