//! Rows from an array, whose first axis counts the clients.

use std::path::Path;

use byzopt_formats::numpy::array::UNNAMED;
use byzopt_formats::numpy::header::{self, MAGIC};
use byzopt_formats::read::{MOST_GROWTH, allowance};
use byzopt_formats::tensor::{Fault, MOST_AXES, Tensor};
use byzopt_formats::tensor_file::Reader;
use byzopt_formats::wording::count;
use byzopt_formats::{Dtype, Error, Kind, Result, Stored};

use super::reading::Reading;
use super::updates::{Floats, Updates};
use crate::error::room_for;
use crate::files::limits::{MOST_CLIENTS, MOST_VALUES, require_at_most};

/// Reads the content of a `.npy` file.
pub(super) fn from_npy(mut bytes: Vec<u8>, reading: &mut Reading) -> Result<Updates> {
    reading.warn_of_unused_options();
    let (header, data) = header::split(&bytes[MAGIC.len()..])?;
    require_rows(&header.shape)?;
    let tensor = header.tensor(UNNAMED, data.len() as u64).map_err(explain)?;
    header.arrange(&tensor, &mut bytes).map_err(explain)?;
    decode(&tensor, header.dtype.to_string(), &bytes[bytes.len() - tensor.bytes()..], reading)
}

/// Reads the only tensor of a `.npz` or `.safetensors` file.
pub(super) fn from_sole_tensor(path: &Path, reading: &mut Reading) -> Result<Updates> {
    let refusal = |fault| Error::new(format!("the file {fault}"));
    let mut reader = Reader::open(path)?.map_err(refusal)?;
    if reader.names.len() > 1 {
        return Err(Error::new(format!(
            "the file holds {}, as one client's model does. Give one file a client, or save all \
             rows as one array",
            count(reader.names.len(), "tensor")
        )));
    }
    let tensor = reader.describe(0).map_err(refusal)?;
    // No other client's file vouches for this size.
    if tensor.bytes() as u64 > allowance(path.metadata().map_or(0, |file| file.len())) {
        return Err(Error::new(format!(
            "the file would unpack to {} bytes, over {MOST_GROWTH} times its size; save the array \
             as .npy",
            tensor.bytes()
        )));
    }
    require_at_most(tensor.count(), MOST_VALUES, "values")?;
    let bytes = reader.read(0, &tensor).map_err(|fault| match fault {
        Fault::OutOfMemory(_) => explain(fault),
        _ => refusal(fault),
    })?;
    reading.notes.push("read its only array, with one row a client".into());
    reading.warn_of_unused_options();
    require_rows(&tensor.shape)?;
    let code = tensor.item.in_numpy().map(|code| code.to_string());
    decode(&tensor, code.unwrap_or_default(), &bytes, reading)
}

fn require_rows(shape: &[usize]) -> Result<()> {
    Err(match shape {
        [] => Error::new("the array is a single number, not one row a client"),
        _ if shape.len() > MOST_AXES => Error::new("the array has too many axes"),
        _ if shape.contains(&0) => format!("the array is empty: its shape is {shape:?}").into(),
        _ => return Ok(()),
    })
}

/// `code` is the dtype as NumPy writes it, for messages.
fn decode(tensor: &Tensor, code: String, bytes: &[u8], reading: &mut Reading) -> Result<Updates> {
    fn values<T: Stored>(dtype: Dtype, bytes: &[u8]) -> Result<Vec<T>> {
        require_at_most(bytes.len() / dtype.size(), MOST_VALUES, "values")?;
        let mut values = room_for(bytes.len() / dtype.size())?;
        dtype.decode(bytes, &mut values);
        Ok(values)
    }
    let is_real = |dtype: &Dtype| matches!(dtype.kind(), Kind::Integers | Kind::Floats);
    let dtype =
        tensor.item.dtype().filter(is_real).ok_or_else(|| explain(Fault::Dtype(code.clone())))?;
    // Integers past 2^53 round. Refusing them would let one client stop the aggregation.
    let values = match dtype == Dtype::F64 || dtype.is_whole() {
        true => Floats::Double(values(dtype, bytes)?),
        false => Floats::Single(values(dtype, bytes)?),
    };
    let (shape, count) = (&tensor.shape, tensor.shape[0]);
    require_at_most(count, MOST_CLIENTS, "rows")?;
    if dtype.is_whole() {
        reading.notes.push(format!("read the integers ({code}) as f64"));
    }
    if shape.len() > 2 {
        let width = tensor.count() / count;
        reading.notes.push(format!("flattened the shape {shape:?} to {count} rows of {width}"));
    }
    Ok(Updates { values, count, lines: Vec::new(), names: Vec::new() })
}

/// Words a fault with advice for an array of rows.
fn explain(fault: Fault) -> Error {
    Error::new(match fault {
        Fault::Pickled => {
            "the array holds pickled Python objects; stack the updates into one float array".into()
        }
        Fault::Dtype(code) => {
            format!("the dtype is `{code}`; save the array as float16, float32 or float64")
        }
        Fault::Length { shape, held, claimed } if held < claimed => format!(
            "the file is cut short: the shape {shape:?} needs {claimed} bytes of data, and there \
             are {held}"
        ),
        Fault::Length { shape, held, claimed } => format!(
            "{} bytes follow the array of shape {shape:?}; if several arrays were saved to this \
             file, stack them into one",
            held - claimed
        ),
        Fault::TooLarge { shape, .. } => {
            format!("the header's shape {shape:?} is too large for any file")
        }
        Fault::OutOfMemory(count) => crate::error::Error::OutOfMemory(count).to_string(),
        other => format!("the file {other}"),
    })
}
