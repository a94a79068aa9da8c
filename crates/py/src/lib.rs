//! `byzopt._native`: the private half of the Python package. The Python half turns what users have
//! into plain arrays and back; every rule, attack and solver runs here.

mod arguments;
mod errors;
mod falsify;
mod halves;
mod memory;
mod models;
mod node;
mod oracle;
mod rules;
mod setup;
mod simulation;
mod threads;
mod timing;
mod updates;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::errors::{Faulty, FaultyModels};
    #[pymodule_export]
    use crate::falsify::falsify;
    #[pymodule_export]
    use crate::halves::{Server, reply};
    #[pymodule_export]
    use crate::memory::{Memory, before_fork, end_fork};
    #[pymodule_export]
    use crate::models::{aggregate_models, certify, forge, skipped};
    #[pymodule_export]
    use crate::node::dtype_names;
    #[pymodule_export]
    use crate::oracle::{Batch, check_derivatives};
    #[pymodule_export]
    use crate::rules::{aggregate, attack_names, guarantee, rule_name, rule_names};
    #[pymodule_export]
    use crate::setup::defaults;
    #[pymodule_export]
    use crate::simulation::Simulation;
    #[pymodule_export]
    use crate::threads::{after_fork, get_threads, set_threads};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
