//! What holds the values of an entry during a call.

use std::any::Any;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;
use byzopt_models::{Error, Holder, Resident, Source};
use numpy::prelude::*;
use numpy::{Element, PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;

use crate::arguments::Object;

pub(crate) enum Bytes<'py> {
    Whole(Array<'py>),
    Part(Rc<Array<'py>>, Range<usize>),
    OnDevice(DeviceTensor),
}

impl Holder for Bytes<'_> {
    fn source(&self) -> Source<'_> {
        match self {
            Self::Whole(array) => Source::Memory(array.bytes()),
            Self::Part(array, part) => {
                Source::Memory(array.bytes().get(part.clone()).unwrap_or_default())
            }
            Self::OnDevice(tensor) => Source::Resident(tensor),
        }
    }
}

/// A contiguous array, borrowed. Its own dtype says nothing of the values.
pub(crate) enum Array<'py> {
    Singles(PyReadonlyArrayDyn<'py, f32>),
    Shorts(PyReadonlyArrayDyn<'py, i16>),
    Longs(PyReadonlyArrayDyn<'py, i64>),
    Plain(PyReadonlyArrayDyn<'py, u8>),
}

impl<'py> Array<'py> {
    pub(crate) fn new(array: &Object<'py>) -> PyResult<Self> {
        Ok(match array.cast::<PyUntypedArray>()?.dtype().itemsize() {
            4 => Self::Singles(array.extract()?),
            2 => Self::Shorts(array.extract()?),
            8 => Self::Longs(array.extract()?),
            _ => Self::Plain(array.extract()?),
        })
    }

    fn bytes(&self) -> &[u8] {
        fn bytes<'a, T: Element + Pod>(array: &'a PyReadonlyArrayDyn<T>) -> &'a [u8] {
            bytemuck::cast_slice(array.as_slice().unwrap_or_default())
        }
        match self {
            Self::Singles(array) => bytes(array),
            Self::Shorts(array) => bytes(array),
            Self::Longs(array) => bytes(array),
            Self::Plain(array) => bytes(array),
        }
    }
}

/// A contiguous tensor on a GPU, the index of that GPU, and the tensor's size in bytes.
#[derive(FromPyObject)]
pub(crate) struct DeviceTensor(Py<PyAny>, usize, usize);

impl Resident for DeviceTensor {
    fn device(&self) -> usize {
        self.1
    }

    fn size(&self) -> usize {
        self.2
    }

    fn handle(&self) -> &dyn Any {
        &self.0
    }

    fn copy(&self, values: Range<usize>) -> Result<Vec<u8>, Error> {
        let copy = |py: Python| -> PyResult<_> {
            let arguments = (&self.0, values.start, values.end);
            let array = py.import("byzopt._entry")?.call_method1("some_bytes", arguments)?;
            Ok(Array::new(&array)?.bytes().to_vec())
        };
        Python::attach(copy).map_err(|error| Error::Server(error.into()))
    }
}
