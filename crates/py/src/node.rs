//! Python's objects as nodes of updates, and the result as a tree for Python. What each kind of
//! object is, and how to make one, is known only to `_nodes.py` and `_build.py`.

use std::ops::Range;

use byzopt_models::{
    Buffers, Content, Dtype, Failure, Holder, Key, Numbers, Origin, Output, Source, Value,
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::arguments::Object;

/// An instance of `_nodes.Node`.
#[derive(FromPyObject)]
pub(crate) struct Node<'py>(Object<'py>);

/// A contiguous array, borrowed.
pub(crate) struct Bytes<'py>(PyReadonlyArray1<'py, u8>);

impl Holder for Bytes<'_> {
    fn source(&self) -> Source<'_> {
        Source::Memory(self.0.as_slice().unwrap_or_default())
    }
}

impl<'py> Node<'py> {
    /// Calls a method, and sorts what it raises into the client's faults and the server's.
    fn ask<T>(
        &self,
        method: &Bound<'py, PyString>,
        read: impl FnOnce(Object<'py>) -> PyResult<T>,
    ) -> Result<T, Failure> {
        self.0.call_method0(method).and_then(read).map_err(|error| self.failure(error))
    }

    fn failure(&self, error: PyErr) -> Failure {
        let py = self.0.py();
        if error.is_instance_of::<PyOverflowError>(py) {
            return Failure::Overflow;
        }
        let blame =
            || py.import("byzopt._faults")?.call_method1("blame", (error.value(py),))?.extract();
        match blame() {
            Ok(Some(cause)) => Failure::Client(cause),
            Ok(None) => Failure::Server(error.into()),
            Err::<_, PyErr>(other) => Failure::Server(other.into()),
        }
    }
}

/// The dtypes that an entry may have.
#[pyfunction]
pub(crate) fn dtype_names() -> Vec<&'static str> {
    Dtype::all().map(Dtype::name).collect()
}

/// From a dtype's name, a shape and the name of an origin.
fn numbers(described: &Object) -> PyResult<Numbers> {
    let (dtype, shape, origin): (Bound<PyString>, _, Bound<PyString>) = described.extract()?;
    let dtype =
        Dtype::from_name(dtype.to_str()?).ok_or_else(|| PyValueError::new_err("no such dtype"))?;
    let origin = match origin.to_str()? {
        "plain" => Origin::Plain,
        "indices" => Origin::Indices,
        _ => Origin::Typed,
    };
    Ok(Numbers { dtype, shape, origin })
}

impl<'py> byzopt_models::Node for Node<'py> {
    type Bytes = Bytes<'py>;

    const NOUN: &'static str = "entry";

    fn content(&self) -> Result<Content, Failure> {
        self.ask(intern!(self.0.py(), "content"), |content| match content.cast::<PyTuple>() {
            Ok(three) if three.len() == 3 => numbers(three).map(Content::Numbers),
            Ok(two) => {
                two.extract().map(|(description, size)| Content::Other { description, size })
            }
            Err(_) => content.extract().map(Content::Container),
        })
    }

    fn as_numbers(&self) -> Result<Option<Numbers>, Failure> {
        self.ask(intern!(self.0.py(), "as_numbers"), |found| {
            (!found.is_none()).then(|| numbers(&found)).transpose()
        })
    }

    fn children(&self) -> Result<Vec<(Key, Self)>, Failure> {
        self.ask(intern!(self.0.py(), "children"), |children| {
            let child = |(spelling, name, node): (String, Bound<PyString>, Self)| {
                (Key { spelling, name: name.to_string_lossy().into_owned() }, node)
            };
            Ok(children.extract::<Vec<_>>()?.into_iter().map(child).collect())
        })
    }

    fn read(&self) -> Result<Bytes<'py>, Failure> {
        self.ask(intern!(self.0.py(), "read"), |array| Ok(Bytes(array.extract()?)))
    }

    fn equals(&self, other: &Self) -> Result<bool, Failure> {
        let answer = self.0.call_method1("equals", (&other.0,)).and_then(|answer| answer.extract());
        answer.map_err(|error| self.failure(error))
    }

    fn show_path(path: &[Key]) -> String {
        path.iter().map(|key| format!("[{}]", shorten(&key.spelling))).collect()
    }

    fn show_shape(shape: &[usize]) -> String {
        let axes: Vec<String> = shape.iter().map(usize::to_string).collect();
        shorten(&format!("({}{})", axes.join(", "), if axes.len() == 1 { "," } else { "" }))
    }

    fn show_dtype(dtype: Dtype) -> &'static str {
        dtype.name()
    }
}

/// Both ends of a client's text, on one line.
fn shorten(text: &str) -> String {
    const END: usize = 60;
    let mut shown: Vec<char> =
        text.chars().map(|own| if own.is_control() { ' ' } else { own }).collect();
    if shown.len() > 2 * END {
        shown.splice(END..shown.len() - END, "...".chars());
    }
    shown.into_iter().collect()
}

/// The result as the `Tree` of `_build.py`. Its arrays are views of `row`, or else come from
/// `buffers`.
pub(crate) fn tree<'py>(
    py: Python<'py>,
    output: Output<Node<'py>>,
    row: Option<&Object<'py>>,
    buffers: &Buffers,
) -> PyResult<Object<'py>> {
    let value = match output.value {
        Value::Container(items) => {
            let items = items.into_iter().map(|item| tree(py, item, row, buffers));
            PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any()
        }
        Value::Array { slot, dtype, shape, columns, is_passed } => {
            let values = match row.zip(columns) {
                Some((row, Range { start, end })) => {
                    row.get_item(PySlice::new(py, start as isize, end as isize, 1))?
                }
                None => PyArray1::from_vec(py, buffers.take(slot)).into_any(),
            };
            (values, dtype.name(), PyTuple::new(py, shape)?, is_passed).into_bound_py_any(py)?
        }
        Value::Other(node) => node.0.clone(),
    };
    let examples = PyList::new(py, output.examples.iter().map(|node| &node.0))?;
    (examples, value).into_bound_py_any(py)
}
