//! NumPy arrays as the kernel's rows, without a copy.

use byzopt::{Real, Rows};
use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyReadonlyArrayDyn};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple, PyType};

use crate::arguments::Object;
use crate::errors::OrRaise;

/// The clients' updates, borrowed.
pub(crate) struct Updates<'py, T: Element> {
    /// One array with the clients along its first axis, or the same number for each client.
    arrays: Vec<PyReadonlyArrayDyn<'py, T>>,
    n: usize,
    /// The shape of one update.
    shape: Vec<usize>,
}

/// The array, if its memory is a slice of `T` in C order. A subclass, such as a masked array, may
/// mean something else by that memory.
pub(crate) fn borrow<'py, T: Element>(object: &Object<'py>) -> Option<PyReadonlyArrayDyn<'py, T>> {
    static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let plain = object.is_exact_instance(NDARRAY.import(object.py(), "numpy", "ndarray").ok()?);
    let array = object.cast::<PyArrayDyn<T>>().ok()?;
    (plain && array.is_c_contiguous() && array.is_aligned()).then(|| array.try_readonly().ok())?
}

/// As [`borrow`], for an array that the Python half has prepared.
pub(crate) fn prepared<'py, T: Element>(
    object: &Object<'py>,
) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
    borrow(object).ok_or_else(not_prepared)
}

pub(crate) fn not_prepared() -> PyErr {
    PyTypeError::new_err("expected contiguous arrays, all of float32 or all of float64")
}

impl<'py, T: Real + Element> Updates<'py, T> {
    /// Takes one array, a list of arrays of one shape, or a tuple with a list of layers for each
    /// client. None if it is anything else, or an array cannot be borrowed as it is.
    pub(crate) fn new(object: &Object<'py>) -> Option<Self> {
        if let Ok(list) = object.cast::<PyList>() {
            let arrays: Vec<_> = list.iter().map(|row| borrow(&row)).collect::<Option<_>>()?;
            let shape = arrays.first()?.shape().to_vec();
            let alike = arrays.iter().all(|array| array.shape() == shape);
            return alike.then_some(Self { n: arrays.len(), arrays, shape });
        }
        if let Ok(clients) = object.cast::<PyTuple>() {
            let mut arrays = Vec::new();
            for client in clients {
                for layer in client.cast::<PyList>().ok()? {
                    arrays.push(borrow(&layer)?);
                }
            }
            let n = clients.len();
            let d = arrays[..arrays.len().checked_div(n)?].iter().map(|layer| layer.len()).sum();
            return (!arrays.is_empty()).then(|| Self { arrays, n, shape: vec![d] });
        }
        let array = borrow(object)?;
        let (&n, shape) = array.shape().split_first().filter(|(n, _)| **n > 0)?;
        let shape = shape.to_vec();
        Some(Self { arrays: vec![array], n, shape })
    }

    pub(crate) fn rows(&self) -> PyResult<Rows<'_, T>> {
        let slices = self.arrays.iter().map(|array| array.as_slice());
        let slices = slices.collect::<Result<Vec<_>, _>>()?;
        match slices[..] {
            [flat] => Rows::from_flat(flat, self.n),
            _ if slices.len() == self.n => Rows::from_slices(slices),
            _ => Rows::from_segments(slices.chunks(slices.len() / self.n).map(<[_]>::to_vec)),
        }
        .or_raise()
    }

    /// An array for one update. NumPy's allocator asks for huge pages, and need not clear them.
    pub(crate) fn output(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let arguments = (PyTuple::new(py, &self.shape)?, T::get_dtype(py));
        Ok(EMPTY.import(py, "numpy", "empty")?.call1(arguments)?.cast_into()?)
    }
}

/// About what a rule that takes all distances costs on these rows.
pub(crate) fn work<T: Real>(rows: &Rows<T>) -> usize {
    (rows.n() * rows.d()).saturating_mul(rows.n().max(16))
}

/// Evaluates `$found` with `$updates` borrowed as f32 or as f64, and `$otherwise` if neither works.
macro_rules! with_updates {
    ($object:expr, |$updates:ident| $found:expr, $otherwise:expr) => {
        if let Some($updates) = $crate::updates::Updates::<f32>::new($object) {
            $found
        } else if let Some($updates) = $crate::updates::Updates::<f64>::new($object) {
            $found
        } else {
            $otherwise
        }
    };
}
pub(crate) use with_updates;
