//! Giving one server's run to another, whose point or rule differs.
//!
//! A server's state is open only in its stored form, whose field names are permanent.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::{decode, encode};

#[derive(Serialize, Deserialize)]
struct State {
    request: Request,
    /// What the rule carries from call to call.
    memory: Values,
    #[serde(flatten)]
    rest: BTreeMap<String, Field>,
}

#[derive(Serialize, Deserialize)]
struct Request {
    point: Values,
    #[serde(flatten)]
    rest: BTreeMap<String, Field>,
}

/// For each of x, y and z. An f32 passes through an f64 unchanged.
type Values = BTreeMap<String, Vec<f64>>;

/// Any other part, which is passed on as it is.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Field {
    Whole(u64),
    Number(f64),
    Flag(bool),
    Text(String),
    List(Vec<Self>),
    Fields(BTreeMap<String, Self>),
    Absent,
}

/// The state `earlier` at the point of `fresh`. Another rule starts with the memory of `fresh`.
pub(super) fn combine(earlier: &[u8], fresh: &[u8], same_rule: bool) -> PyResult<Vec<u8>> {
    let read = |bytes| decode::<State>("the server's state", bytes);
    let (mut state, fresh) = (read(earlier)?, read(fresh)?);
    state.request.point = fresh.request.point;
    if !same_rule {
        state.memory = fresh.memory;
    }
    encode(&state)
}
