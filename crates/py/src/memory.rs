//! The aggregators that outlive a call. One with a state belongs to the caller's [`Memory`], and is
//! not copied, since that state is as large as a model. The others serve any caller.

use std::any::Any;
use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use byzopt::{Aggregator, Real};
use numpy::{Element, PyArray1};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyType;

use crate::arguments::Object;
use crate::errors::OrRaise;
use crate::updates::{borrow, prepared};

/// The most aggregators that one thread keeps for their working memory.
const MAX_IDLE: usize = 4;

/// An aggregator of either float type, and the text of its rule.
struct Kept(String, Box<dyn Any + Send>);

thread_local! {
    /// The last used is at the end. None has a state.
    static IDLE: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

impl Kept {
    /// An idle one if possible, whose memory is already allocated.
    fn new<T: Real>(rule: &str, state: &[T]) -> PyResult<Self> {
        let idle = IDLE.with_borrow_mut(|idle| {
            Some(idle.remove(idle.iter().position(|kept| kept.fits::<T>(rule))?))
        });
        let mut kept = match idle {
            Some(kept) => kept,
            None => Self(rule.to_owned(), Box::new(rule.parse::<Aggregator<T>>().or_raise()?)),
        };
        kept.aggregator().set_state(state).or_raise()?;
        Ok(kept)
    }

    fn fits<T: Real>(&self, rule: &str) -> bool {
        self.0 == rule && self.1.is::<Aggregator<T>>()
    }

    fn aggregator<T: Real>(&mut self) -> &mut Aggregator<T> {
        self.1.downcast_mut().expect("it was made for this float type")
    }

    fn state<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.state_in::<f32>(py).or(self.state_in::<f64>(py)).expect("it has one of the two types")
    }

    fn state_in<'py, T: Real + Element>(&self, py: Python<'py>) -> Option<Object<'py>> {
        Some(PyArray1::from_slice(py, self.1.downcast_ref::<Aggregator<T>>()?.state()).into_any())
    }

    fn retire(self) {
        IDLE.with_borrow_mut(|idle| {
            if idle.len() == MAX_IDLE {
                idle.remove(0);
            }
            idle.push(self);
        });
    }
}

/// The rule and its state.
type Saved<'py> = (String, Object<'py>);

/// What a rule carries from one round to the next. Users' pickles name this class and its argument.
#[pyclass(frozen, module = "byzopt._native")]
pub(crate) struct Memory(Mutex<Option<Kept>>);

#[pymethods]
impl Memory {
    #[new]
    #[pyo3(signature = (saved = None))]
    fn new(saved: Option<Saved>) -> PyResult<Self> {
        let restore = |(rule, state): Saved| match borrow::<f32>(&state) {
            Some(state) => Kept::new(&rule, state.as_slice()?),
            None => Kept::new(&rule, prepared::<f64>(&state)?.as_slice()?),
        };
        Ok(Self(Mutex::new(saved.map(restore).transpose()?)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Option<Saved<'py>>,)) {
        let saved = self.lock(py).as_ref().map(|kept| (kept.0.clone(), kept.state(py)));
        (py.get_type::<Self>(), (saved,))
    }
}

impl Memory {
    fn lock(&self, py: Python) -> MutexGuard<'_, Option<Kept>> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lends `job` an aggregator that goes on from `memory`. If `job` fails, `memory` stays as it was.
pub(crate) fn with_aggregator<T: Real + Element, R>(
    py: Python,
    rule: &str,
    memory: Option<&Memory>,
    job: impl FnOnce(&mut Aggregator<T>) -> PyResult<R>,
) -> PyResult<R> {
    let (mut locked, mut forgotten) = (memory.map(|memory| memory.lock(py)), None);
    let held = locked.as_deref_mut().unwrap_or(&mut forgotten);
    let mut kept = match held {
        Some(kept) if kept.fits::<T>(rule) => return job(kept.aggregator()),
        // The last round's updates had the other float type.
        Some(other) => {
            let state = other.state(py).call_method1("astype", (T::get_dtype(py),))?;
            Kept::new(rule, prepared::<T>(&state)?.as_slice()?)?
        }
        None => Kept::new::<T>(rule, &[])?,
    };
    let result = job(kept.aggregator());
    if kept.aggregator::<T>().state().is_empty() {
        kept.retire();
    } else if result.is_ok() {
        *held = Some(kept);
    }
    result
}
