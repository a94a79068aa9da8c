//! The items of a dict of plain tensors, which `_tensors.py` describes all at once.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use byzopt_models::{Key, Numbers, Origin};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::Object;
use crate::bytes::Array;

/// Copying so many values takes less time than borrowing them.
const MOST_JOINED: usize = 4096;

/// `_tensors.Described`.
type Described<'py> =
    (Vec<String>, Vec<Text<'py>>, Vec<Object<'py>>, Vec<Text<'py>>, Vec<Vec<usize>>, String, bool);
type Text<'py> = Bound<'py, PyString>;

/// Some bytes of an array that holds several tensors.
type Part<'py> = (Rc<Array<'py>>, Range<usize>);

pub(crate) struct Tensors<'py> {
    keys: Vec<Text<'py>>,
    tensors: Vec<Object<'py>>,
    pub(crate) numbers: Vec<Numbers>,
    pub(crate) device: String,
    /// Whether its floats may stay on that device.
    pub(crate) has_kernels: bool,
    joined: OnceCell<Vec<Option<Part<'py>>>>,
}

impl<'py> Tensors<'py> {
    /// The tensors, and the key of each.
    pub(crate) fn new(described: &Object<'py>) -> PyResult<(Self, Vec<Key>)> {
        let (spellings, keys, tensors, dtypes, shapes, device, has_kernels): Described =
            described.extract()?;
        let numbers = dtypes.iter().zip(shapes).map(|(name, shape)| {
            Ok(Numbers { dtype: crate::arguments::dtype(name)?, shape, origin: Origin::Typed })
        });
        let key =
            |(spelling, key): (String, &Text)| Key { spelling, name: key.to_string_lossy().into() };
        let named = spellings.into_iter().zip(&keys).map(key).collect();
        let numbers = numbers.collect::<PyResult<_>>()?;
        Ok((Self { keys, tensors, numbers, device, has_kernels, joined: OnceCell::new() }, named))
    }

    /// The `_nodes.Node` of an item, as it is once its content is known.
    pub(crate) fn node(&self, index: usize) -> PyResult<Object<'py>> {
        static MAKE: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        let tensor = &self.tensors[index];
        MAKE.import(tensor.py(), "byzopt._nodes", "of_tensor")?.call1((tensor, &self.keys[index]))
    }

    /// The bytes of a short tensor. The first call copies all such tensors together, but for floats
    /// that are to stay `on_device`.
    pub(crate) fn joined(&self, index: usize, on_device: bool) -> PyResult<Option<Part<'py>>> {
        let parts = match self.joined.get() {
            Some(parts) => parts,
            None => self.join(on_device).map(|parts| self.joined.get_or_init(|| parts))?,
        };
        Ok(parts[index].clone())
    }

    fn join(&self, on_device: bool) -> PyResult<Vec<Option<Part<'py>>>> {
        let count = |index: usize| self.numbers[index].shape.first().copied().unwrap_or(1);
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (index, Numbers { dtype, shape, .. }) in self.numbers.iter().enumerate() {
            if shape.len() <= 1 && count(index) <= MOST_JOINED && (dtype.is_whole() || !on_device) {
                groups.entry((dtype.name(), shape.len())).or_default().push(index);
            }
        }
        let mut parts = vec![None; self.tensors.len()];
        for group in groups.into_values().filter(|group| group.len() > 1) {
            let tensors = Vec::from_iter(group.iter().map(|&index| &self.tensors[index]));
            let whole =
                tensors[0].py().import("byzopt._tensors")?.call_method1("joined", (tensors,))?;
            if whole.is_none() {
                continue;
            }
            let (whole, mut end) = (Rc::new(Array::new(&whole)?), 0);
            for index in group {
                let start = end;
                end += count(index) * self.numbers[index].dtype.size();
                parts[index] = Some((whole.clone(), start..end));
            }
        }
        Ok(parts)
    }
}
