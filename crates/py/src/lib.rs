//! `byzopt._native`: the private half of the Python package. The Python half turns what users have
//! into plain arrays and back; every rule, attack and solver runs here.

mod arguments;
mod bytes;
mod convergence;
mod device;
mod errors;
mod falsify;
mod halves;
mod lab;
mod losses;
mod memory;
mod merge;
mod models;
mod node;
mod observer;
mod oracle;
mod own;
mod problems;
mod rules;
mod setup;
mod simulation;
mod study;
mod tensors;
mod threads;
mod updates;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    use numpy::{PyArray1, PyArrayMethods};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        convergence::{bound, estimate, from_assumptions, plan, residual_bound},
        errors::{DeviceFailed, Faulty, FaultyModels},
        falsify::falsify,
        halves::{Server, reply},
        lab::{plot, run, sweep, task},
        memory::{Memory, before_fork, end_fork},
        merge::merge,
        models::{aggregate_models, certify, forge, skipped, variances},
        node::dtype_names,
        oracle::{Batch, check_derivatives},
        problems::{NativeOracle, Problem, lower_bound},
        rules::{
            aggregate, aggregate_on_device, attack_names, cap_weights, depends_on_origin,
            guarantee, is_built_in, pivot, rule_name, rule_names,
        },
        setup::{defaults, solver_name},
        simulation::{Simulation, Snapshot, attackers_in_samples},
        study::error_vs_delta,
        threads::{after_fork, get_threads, set_threads},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The crate `numpy` looks up NumPy's C functions when it first needs them. That runs Python
    /// code, and it panics if Ctrl-C stops that code. So the lookup is done here, where the part that
    /// can be interrupted returns an error.
    #[pymodule_init]
    fn find_numpy(module: &Bound<'_, PyModule>) -> PyResult<()> {
        numpy::get_array_module(module.py())?;
        PyArray1::<f32>::zeros(module.py(), 1, false).try_readonly()?;
        Ok(())
    }
}
