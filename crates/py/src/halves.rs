//! The two halves of a solver, for a transport that Python provides. Requests and client states
//! travel as MessagePack.

use byzopt::Real;
use byzopt_fed::{Client, Request};
use numpy::{Element, PyArray1};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arguments::{Object, count};
use crate::errors::OrRaise;
use crate::oracle::PyOracle;
use crate::setup::{Precision, Setup, Start, either, learnt, xyz};
use crate::threads;
use crate::updates::prepared;

pub(crate) fn encode(value: &impl Serialize) -> PyResult<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

pub(crate) fn decode<V: DeserializeOwned>(name: &str, bytes: &[u8]) -> PyResult<V> {
    rmp_serde::from_slice(bytes).map_err(|cause| {
        PyValueError::new_err(format!("{name} is damaged, or from another version: {cause}"))
    })
}

#[pyclass(module = "byzopt._native")]
pub(crate) struct Server(Precision<byzopt_fed::Server<f32>, byzopt_fed::Server<f64>>);

fn build<T: Real + Element>(start: &Start, setup: &Setup) -> PyResult<byzopt_fed::Server<T>> {
    let rule = setup.rule()?;
    byzopt_fed::Server::new(start.point()?, rule, &setup.settings()?).or_raise()
}

#[pymethods]
impl Server {
    #[new]
    fn new(start: Start, setup: Setup) -> PyResult<Self> {
        Ok(Self(if start.is_single() {
            Precision::Single(build(&start, &setup)?)
        } else {
            Precision::Double(build(&start, &setup)?)
        }))
    }

    /// All that the run goes on from. A server of the other float type can take it over too.
    fn state(&self) -> PyResult<Vec<u8>> {
        either!(&self.0, |server| encode(server.state()))
    }

    /// Goes on with the run that had this `state`, from this server's point and with its settings.
    #[pyo3(signature = (state, *, same_rule))]
    fn take_over(&mut self, state: &[u8], same_rule: bool) -> PyResult<()> {
        either!(&mut self.0, |server| {
            server.take_over(decode("the server's state", state)?, same_rule).or_raise()
        })
    }

    /// The number of finished rounds.
    #[getter]
    fn round(&self) -> u64 {
        either!(&self.0, |server| server.round())
    }

    /// The next broadcast, for these step sizes.
    fn request(&mut self, step: [f64; 3]) -> PyResult<Vec<u8>> {
        either!(&mut self.0, |server| {
            server.set_step(xyz(step)).or_raise()?;
            encode(server.request())
        })
    }

    /// Returns the positions of the replies that were dropped, and the κ that was achieved. A run
    /// that diverges raises `OverflowError`.
    fn receive(&mut self, py: Python, replies: Vec<Object>) -> PyResult<(Vec<usize>, Option<f64>)> {
        let dropped = either!(&mut self.0, |server| {
            let arrays = replies.iter().map(prepared).collect::<PyResult<Vec<_>>>()?;
            let rows = arrays.iter().map(|array| array.as_slice());
            let rows = rows.collect::<Result<Vec<_>, _>>()?;
            threads::run(py, usize::MAX, || server.receive(&rows))
        });
        let kappa = either!(&self.0, |server| server.kappa());
        match dropped? {
            Err(byzopt_fed::Error::Diverged(cause)) => Err(PyOverflowError::new_err(cause)),
            other => Ok((other.or_raise()?, kappa)),
        }
    }

    fn learnt<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        either!(&self.0, |server| learnt(py, server))
    }
}

/// A client's message for `request`, and its next state. With no `state` it starts afresh.
#[pyfunction]
pub(crate) fn reply<'py>(
    oracle: Object<'py>,
    request: &[u8],
    state: Option<&[u8]>,
    index: Object,
    double: bool,
) -> PyResult<(Object<'py>, Vec<u8>)> {
    let reply = if double { reply_as::<f64> } else { reply_as::<f32> };
    reply(oracle, request, state, count("the client's index", &index)?)
}

fn reply_as<'py, T: Real + Element + Serialize + DeserializeOwned>(
    oracle: Object<'py>,
    request: &[u8],
    state: Option<&[u8]>,
    index: usize,
) -> PyResult<(Object<'py>, Vec<u8>)> {
    let (py, mut oracle, mut message) = (oracle.py(), PyOracle(oracle.unbind()), Vec::new());
    let request: Request<T> = decode("the request", request)?;
    let stored = state.map(|bytes| decode("the client's state", bytes)).transpose()?;
    let mut client = stored.unwrap_or_else(|| Client::new(index));
    threads::run_here(py, || client.reply(&request, &mut oracle, &mut message))?.or_raise()?;
    Ok((PyArray1::from_vec(py, message).into_any(), encode(&client)?))
}
