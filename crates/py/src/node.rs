//! Python's objects as nodes of updates, and the result as a tree for Python. What each kind of
//! object is, and how to make one, is known only to `_nodes.py` and `_build.py`.

use std::ops::Range;
use std::rc::Rc;

use byzopt_models::{Buffers, Content, Dtype, Failure, Key, Numbers, Origin, Output, Value};
use numpy::PyArray1;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::arguments::{self, Object};
use crate::bytes::{Array, Bytes};
use crate::tensors::Tensors;

/// A place in an update.
pub(crate) struct Node<'py> {
    py: Python<'py>,
    kind: Kind<'py>,
    /// Whether floats on a GPU stay there, and are not copied to the host.
    on_device: bool,
}

enum Kind<'py> {
    /// An instance of `_nodes.Node`.
    Object(Object<'py>),
    /// The item with this index.
    Tensor(Rc<Tensors<'py>>, usize),
}

impl<'py> Node<'py> {
    pub(crate) fn new(object: Object<'py>, on_device: bool) -> Self {
        Self { py: object.py(), kind: Kind::Object(object), on_device }
    }

    fn object(&self) -> PyResult<Object<'py>> {
        match &self.kind {
            Kind::Object(object) => Ok(object.clone()),
            Kind::Tensor(tensors, index) => tensors.node(*index),
        }
    }

    /// Calls a method, and sorts what it raises into the client's faults and the server's.
    fn ask<T>(
        &self,
        method: &Bound<'py, PyString>,
        read: impl FnOnce(Object<'py>) -> PyResult<T>,
    ) -> Result<T, Failure> {
        let answer = self.object().and_then(|object| object.call_method0(method));
        answer.and_then(read).map_err(|error| self.failure(error))
    }

    /// As [`ask`](Self::ask), for a method that may return None.
    fn ask_maybe<T>(
        &self,
        method: &Bound<'py, PyString>,
        read: impl FnOnce(&Object<'py>) -> PyResult<T>,
    ) -> Result<Option<T>, Failure> {
        self.ask(method, |found| (!found.is_none()).then(|| read(&found)).transpose())
    }

    fn failure(&self, error: PyErr) -> Failure {
        let py = self.py;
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

    /// Whether a result that takes its form from either node is the same.
    fn has_the_form_of(&self, other: &Self) -> bool {
        matches!((&self.kind, &other.kind), (Kind::Tensor(a, _), Kind::Tensor(b, _)) if a.device == b.device)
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
    let dtype = arguments::dtype(&dtype)?;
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
        if let Kind::Tensor(tensors, index) = &self.kind {
            return Ok(Content::Numbers(tensors.numbers[*index].clone()));
        }
        self.ask(intern!(self.py, "content"), |content| match content.cast::<PyTuple>() {
            Ok(three) if three.len() == 3 => numbers(three).map(Content::Numbers),
            Ok(two) => {
                two.extract().map(|(description, size)| Content::Other { description, size })
            }
            Err(_) => content.extract().map(Content::Container),
        })
    }

    fn as_numbers(&self) -> Result<Option<Numbers>, Failure> {
        self.ask_maybe(intern!(self.py, "as_numbers"), numbers)
    }

    fn children(&self) -> Result<Vec<(Key, Self)>, Failure> {
        if let Some((tensors, keys)) = self.ask_maybe(intern!(self.py, "tensors"), Tensors::new)? {
            let (on_device, tensors) = (self.on_device && tensors.has_kernels, Rc::new(tensors));
            let child =
                |index| Self { kind: Kind::Tensor(tensors.clone(), index), on_device, ..*self };
            return Ok(keys.into_iter().zip((0..).map(child)).collect());
        }
        self.ask(intern!(self.py, "children"), |children| {
            let child = |(spelling, name, node): (String, Bound<PyString>, Object<'py>)| {
                let name = name.to_string_lossy().into_owned();
                (Key { spelling, name }, Self::new(node, self.on_device))
            };
            Ok(children.extract::<Vec<_>>()?.into_iter().map(child).collect())
        })
    }

    fn read(&self) -> Result<Bytes<'py>, Failure> {
        if let Kind::Tensor(tensors, index) = &self.kind {
            let part =
                tensors.joined(*index, self.on_device).map_err(|error| self.failure(error))?;
            if let Some((array, part)) = part {
                return Ok(Bytes::Part(array, part));
            }
        }
        if self.on_device
            && let Some(tensor) =
                self.ask_maybe(intern!(self.py, "resident"), |own| own.extract())?
        {
            return Ok(Bytes::OnDevice(tensor));
        }
        self.ask(intern!(self.py, "read"), |array| Array::new(&array).map(Bytes::Whole))
    }

    fn equals(&self, other: &Self) -> Result<bool, Failure> {
        let answer = || self.object()?.call_method1("equals", (other.object()?,))?.extract();
        answer().map_err(|error| self.failure(error))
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
        Value::Other(node) => node.object()?,
    };
    let mut examples = Vec::new();
    for alike in output.examples.chunk_by(|a, b| a.has_the_form_of(b)) {
        examples.resize(examples.len() + alike.len(), alike[0].object()?);
    }
    (examples, value).into_bound_py_any(py)
}
