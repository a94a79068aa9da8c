//! A GPU as the place where rules run: `byzopt._gpu` behind the traits of the libraries.

use std::ops::Range;

use byzopt::device::{Centre, Device, Mixing, Uncovered, View};
use byzopt_models::{Accelerator, DeviceEntry, DeviceRows, DeviceValues, Error, Flags, Table};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::arguments::Object;
use crate::errors::DeviceFailed;

/// A `_gpu._call.DeviceCall`, and the index of its device.
pub(crate) struct DeviceCall(Py<PyAny>, usize);

/// A `_gpu._rows.Rows`.
pub(crate) struct Rows {
    object: Py<PyAny>,
    device: usize,
    shape: (usize, usize),
    longest_sum: usize,
}

/// Runs Python code of the back end. Its failure lets the call go on on the host, but Ctrl-C does
/// not.
fn on_device<R>(index: usize, job: impl FnOnce(Python) -> PyResult<R>) -> PyResult<R> {
    Python::attach(|py| {
        job(py).map_err(|error| match error.is_instance_of::<PyException>(py) {
            true => DeviceFailed::new_err((index, error.into_value(py))),
            false => error,
        })
    })
}

/// None if the call has to run on the host.
pub(crate) fn if_covered<R>(py: Python, result: PyResult<R>) -> PyResult<Option<R>> {
    match result {
        Err(error) if error.is_instance_of::<crate::errors::Uncovered>(py) => Ok(None),
        other => other.map(Some),
    }
}

impl DeviceCall {
    /// On the device that the clients of `table` use. None if all values are on the host.
    pub(crate) fn for_table(table: &Table) -> Result<Option<Self>, Error> {
        let Some((index, others)) = table.devices()? else { return Ok(None) };
        let begun = on_device(index, |py| {
            let arguments = (index, others, table.n(), table.width());
            let begun = py.import("byzopt._gpu")?.call_method1("begin", arguments)?;
            Ok((!begun.is_none()).then(|| begun.unbind()))
        });
        let begun = begun.map_err(|error| Error::Server(error.into()))?;
        Ok(Some(Self(begun.ok_or_else(Uncovered::error)?, index)))
    }

    /// All floats of the result, as a tensor of f32.
    pub(crate) fn result<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.bind(py).getattr("result")
    }
}

impl Accelerator for DeviceCall {
    fn rows(&self, entries: Vec<DeviceEntry>) -> Result<Box<dyn DeviceRows>, Error> {
        let rows = on_device(self.1, |py| {
            let object = |values: DeviceValues| match values {
                DeviceValues::Resident(own) => {
                    own.handle().downcast_ref::<Py<PyAny>>().map(|own| own.clone_ref(py))
                }
                DeviceValues::Copied(values) => {
                    Some(PyArray1::from_vec(py, values).into_any().unbind())
                }
                DeviceValues::Zeros => None,
            };
            let entry = |DeviceEntry { columns: Range { start, end }, base, clients }| {
                (start, end - start, Vec::from_iter([base].into_iter().chain(clients).map(object)))
            };
            let entries = Vec::from_iter(entries.into_iter().map(entry));
            Rows::new(self.0.bind(py).call_method1("rows", (entries,))?, self.1)
        });
        Ok(Box::new(rows.map_err(|error| Error::Server(error.into()))?))
    }
}

impl Rows {
    pub(crate) fn new(object: Object, device: usize) -> PyResult<Self> {
        let (shape, longest_sum) =
            (object.getattr("shape")?.extract()?, object.getattr("longest_sum")?.extract()?);
        Ok(Self { object: object.unbind(), device, shape, longest_sum })
    }

    fn call<R>(&self, job: impl FnOnce(&Object) -> PyResult<R>) -> Result<R, byzopt::Error> {
        let result = on_device(self.device, |py| job(self.object.bind(py)));
        result.map_err(|error| byzopt::Error::Custom(error.into()))
    }
}

/// A `_rows.View`.
fn view<'a, 'py>(
    rows: &Object<'py>,
    view: &'a View,
) -> PyResult<(&'a [usize], Option<Object<'py>>)> {
    let mixing = match &view.mixing {
        Mixing::Plain => None,
        Mixing::Factors(factors) => Some(PyArray1::from_slice(rows.py(), factors).into_any()),
        Mixing::Matrix(matrix) => Some(PyArray2::from_vec2(rows.py(), matrix)?.into_any()),
    };
    Ok((&view.rows, mixing))
}

/// Calls a method that returns an array.
fn numbers<'py, T: Element + Copy>(
    rows: &Object<'py>,
    method: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Vec<T>> {
    Ok(rows.call_method1(method, arguments)?.extract::<PyReadonlyArray1<T>>()?.to_vec()?)
}

type Answer<R> = Result<R, byzopt::Error>;

impl Device for Rows {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn longest_sum(&self) -> usize {
        self.longest_sum
    }

    fn products(&mut self, seen: &View, centre: Centre) -> Answer<Vec<f64>> {
        self.call(|rows| numbers(rows, "products", (view(rows, seen)?, centre as u8)))
    }

    fn distances(&mut self, seen: &View, centre: Centre, shift: &[f64]) -> Answer<Vec<f64>> {
        self.call(|rows| numbers(rows, "distances", (view(rows, seen)?, centre as u8, shift)))
    }

    fn direction(&mut self, seen: &View, first: &[f64], second: &[f64]) -> Answer<Vec<f64>> {
        self.call(|rows| numbers(rows, "direction", (view(rows, seen)?, first, second)))
    }

    fn combine(&mut self, seen: &View, centre: Centre, weights: &[f64], own: f64) -> Answer<bool> {
        self.call(|rows| {
            rows.call_method1("combine", (view(rows, seen)?, centre as u8, weights, own))?.extract()
        })
    }

    fn trim(&mut self, seen: &View, trimmed: usize) -> Answer<bool> {
        self.call(|rows| rows.call_method1("trim", (view(rows, seen)?, trimmed))?.extract())
    }

    fn are_finite(&mut self, rows: &[usize]) -> Answer<Vec<bool>> {
        let entries = self.survey(rows, 0)?;
        Ok((0..rows.len()).map(|i| entries.iter().all(|flags| !flags[i].is_not_finite)).collect())
    }

    fn set_point(&mut self, values: &[f32]) -> Answer<()> {
        self.call(|rows| {
            rows.call_method1("set_point", (PyArray1::from_slice(rows.py(), values),)).map(drop)
        })
    }

    fn get_point(&mut self, values: &mut [f32]) -> Answer<()> {
        self.call(|rows| numbers(rows, "get_point", ())).map(|own| values.copy_from_slice(&own))
    }
}

impl DeviceRows for Rows {
    fn survey(&mut self, clients: &[usize], f: usize) -> Answer<Vec<Vec<Flags>>> {
        let all: Vec<u8> = self.call(|rows| numbers(rows, "survey", (clients, f)))?;
        // The bits are those of `_survey.py`.
        let flags = |bits: &u8| Flags {
            is_not_finite: bits & 1 != 0,
            is_negative: bits & 2 != 0,
            is_far_too_small: bits & 4 != 0,
        };
        Ok(all.chunks(clients.len() + 1).map(|entry| entry.iter().map(flags).collect()).collect())
    }

    fn add_base(&mut self) -> Answer<()> {
        self.call(|rows| rows.call_method0("add_base").map(drop))
    }
}
