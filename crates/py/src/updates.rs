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
    /// One array with the clients along its first axis, or one for each client.
    arrays: Vec<PyReadonlyArrayDyn<'py, T>>,
    n: usize,
    /// The shape of one update.
    pub(crate) shape: Vec<usize>,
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
    let expected = "expected contiguous arrays, all of float32 or all of float64";
    borrow(object).ok_or_else(|| PyTypeError::new_err(expected))
}

impl<'py, T: Real + Element> Updates<'py, T> {
    /// Takes one array, or a list of arrays of one shape. None if it is anything else, or an array
    /// cannot be borrowed as it is.
    pub(crate) fn new(object: &Object<'py>) -> Option<Self> {
        if let Ok(list) = object.cast::<PyList>() {
            let arrays: Vec<_> = list.iter().map(|row| borrow(&row)).collect::<Option<_>>()?;
            let shape = arrays.first()?.shape().to_vec();
            let alike = arrays.iter().all(|array| array.shape() == shape);
            return alike.then_some(Self { n: arrays.len(), arrays, shape });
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
            _ => Rows::from_slices(slices),
        }
        .or_raise()
    }
}

/// NumPy's allocator asks for huge pages, and need not clear them.
pub(crate) fn empty<'py, T: Element>(
    py: Python<'py>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let arguments = (PyTuple::new(py, shape)?, T::get_dtype(py));
    Ok(EMPTY.import(py, "numpy", "empty")?.call1(arguments)?.cast_into()?)
}

/// About what a rule that takes all distances costs on n rows of d values.
pub(crate) fn work(n: usize, d: usize) -> usize {
    n.saturating_mul(d).saturating_mul(n.max(16))
}
