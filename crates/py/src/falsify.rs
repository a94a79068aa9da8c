//! The falsifier, on a built-in rule or on a Python function.

use byzopt::{Aggregator, Error};
use byzopt_proofs::falsify::{self as search, Options};
use numpy::PyArray2;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::arguments::{Object, count, word};
use crate::errors::OrRaise;
use crate::rules::weights;
use crate::threads;
use crate::updates::prepared;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Search<'py> {
    n: Object<'py>,
    f: Object<'py>,
    kappa: Option<f64>,
    tries: Option<Object<'py>>,
    seed: Object<'py>,
    dimension: Option<Object<'py>>,
    range: Option<f64>,
    weights: Option<Vec<f64>>,
}

impl Search<'_> {
    fn options(self) -> PyResult<Options> {
        let tries = self.tries.map(|tries| count("tries", &tries)).transpose()?;
        let dimension = self.dimension.map(|length| count("dimension", &length)).transpose()?;
        let options = Options::new(count("n", &self.n)?, count("f", &self.f)?);
        let options = self.kappa.into_iter().fold(options, Options::kappa);
        let options = tries.into_iter().fold(options, Options::tries);
        let options = dimension.into_iter().fold(options, Options::dimension);
        let options = self.range.into_iter().fold(options, Options::range);
        let options = weights(self.weights.as_deref())?.into_iter().fold(options, Options::weights);
        Ok(options.seed(word("seed", &self.seed)?))
    }
}

/// `rule` is a name, or a function from an (n, d) array and f to a float64 array.
#[pyfunction]
pub(crate) fn falsify<'py>(rule: Object<'py>, search: Search) -> PyResult<Bound<'py, PyDict>> {
    let (py, options) = (rule.py(), search.options()?);
    let report = if let Ok(name) = rule.cast::<PyString>() {
        let rule = name.to_str()?.parse::<Aggregator<f64>>().or_raise()?;
        threads::run_here(py, || search::falsify(&rule, &options))?
    } else {
        let function = rule.unbind();
        let call = |rows: &[Vec<f64>], f: usize| {
            let output = Python::attach(|py| -> PyResult<_> {
                let output = function.bind(py).call1((PyArray2::from_vec2(py, rows)?, f))?;
                Ok(prepared(&output)?.as_slice()?.to_vec())
            });
            output.map_err(|exception| Error::Custom(Box::new(exception)))
        };
        threads::run_here(py, || search::falsify_fn(call, &options))?
    }
    .or_raise()?;

    let fields = PyDict::new(py);
    fields.set_item("refuted", report.refuted())?;
    fields.set_item("ratio", report.ratio())?;
    fields.set_item("kappa", report.kappa())?;
    fields.set_item("tries", report.tries())?;
    fields.set_item("rows", PyArray2::from_vec2(py, report.rows())?)?;
    fields.set_item("subset", report.subset())?;
    fields.set_item("_summary", report.to_string())?;
    Ok(fields)
}
