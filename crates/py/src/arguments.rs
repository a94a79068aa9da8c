//! Whole numbers from Python. PyO3's own conversion names neither the argument nor its range.

use byzopt::Context;
use byzopt_models::Dtype;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;

pub(crate) type Object<'py> = Bound<'py, PyAny>;

pub(crate) fn up_to(limit: u64, name: &str, value: &Object) -> PyResult<u64> {
    match value.extract::<u64>() {
        Ok(number) if number <= limit => Ok(number),
        Err(cause) if !cause.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(PyTypeError::new_err(format!("{name} must be an integer, not {value:?}")))
        }
        _ => Err(PyValueError::new_err(format!("{name} must be from 0 to {limit}, not {value}"))),
    }
}

/// A seed or a round.
pub(crate) fn word(name: &str, value: &Object) -> PyResult<u64> {
    up_to(u64::MAX, name, value)
}

/// A number of things. The limit keeps a product of two from overflowing.
pub(crate) fn count(name: &str, value: &Object) -> PyResult<usize> {
    up_to(u32::MAX.into(), name, value).map(|count| count as usize)
}

/// `(f, seed, round)`.
#[derive(FromPyObject)]
pub(crate) struct Call<'py>(Object<'py>, Object<'py>, Object<'py>);

impl Call<'_> {
    pub(crate) fn context(&self) -> PyResult<Context> {
        let Self(f, seed, round) = self;
        Ok(Context::new(count("f", f)?).seeded(word("seed", seed)?, word("round", round)?))
    }
}

/// The dtype with this name.
pub(crate) fn dtype(name: &Bound<PyString>) -> PyResult<Dtype> {
    Dtype::from_name(name.to_str()?).ok_or_else(|| PyValueError::new_err("no such dtype"))
}
