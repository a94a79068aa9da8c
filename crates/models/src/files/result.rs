//! The aggregate of files.

use byzopt_formats::Kind;
use byzopt_formats::tensor::{Item, Tensor};
use serde_json::{Map, Value as Json, json};

use super::rows::Floats;

/// The result of a job.
pub enum Aggregate {
    /// Of one file with a row for each client.
    Row(Floats),
    /// Of one model for each client.
    Model(Model),
    /// It has been written, and holds this much, as in `40 values` or `3 tensors with 40 values`.
    Written(String),
}

/// An aggregate with the clients' names, shapes and dtypes.
pub struct Model(pub(super) Vec<(Tensor, Vec<u8>)>);

impl Model {
    /// Each tensor's name with its values in C order. Null stands for those that are no numbers.
    pub fn json(&self) -> Map<String, Json> {
        let tensors = self.0.iter();
        tensors.map(|(tensor, bytes)| (tensor.name.clone(), values(&tensor.item, bytes))).collect()
    }
}

fn values(item: &Item, bytes: &[u8]) -> Json {
    let Item::Number(dtype) = *item else { return Json::Null };
    let mut values = Vec::new();
    // JSON has no number for the infinities of a mask.
    let number = |x: f64| if x.is_finite() { json!(x) } else { json!(x.to_string()) };
    match dtype.kind() {
        Kind::Booleans => dtype.each_integer(bytes, |value| values.push(json!(value != 0))),
        Kind::Integers => dtype.each_integer(bytes, |value| values.push(json!(value))),
        Kind::Floats | Kind::Complex => values.extend(dtype.floats(bytes).map(number)),
    }
    if dtype.kind() == Kind::Complex { values.chunks(2).collect() } else { values.into() }
}
