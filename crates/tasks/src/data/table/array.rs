//! One NumPy array as a table's features, or as the names of its labels or clients.

use byzopt_formats::Dtype;
use byzopt_formats::numpy::array::{is_text, text};
use byzopt_formats::tensor::{Fault, Item, Tensor};
use byzopt_formats::wording::count;

use super::limits::{MOST_CELLS, MOST_ROWS, is_usable, require_at_most};
use super::prepare::Values;

/// Refuses, from its header alone, an array that is not rows of real numbers or text.
pub(super) fn require_rows(Tensor { item, shape, .. }: &Tensor) -> Result<(), String> {
    let is_supported = match item {
        Item::Number(dtype) => dtype.parts() == 1,
        Item::Other(code) => is_text(code),
    };
    if let Some(code) = item.in_numpy().filter(|_| !is_supported) {
        return Err(explain(Fault::Dtype(code.to_string())));
    }
    if shape.is_empty() || shape.contains(&0) {
        return Err(format!("its shape {shape:?} is not that of rows"));
    }
    require_at_most(shape[0], MOST_ROWS, "rows")
}

/// With the number of rows and their width, over all further axes.
pub(super) fn features(tensor: &Tensor, bytes: Vec<u8>) -> Result<(Values, usize, usize), String> {
    let dtype = tensor.item.dtype().ok_or("it holds text, not numbers")?;
    let (rows, width) = (tensor.shape[0], tensor.count() / tensor.shape[0]);
    if matches!(dtype, Dtype::U8 | Dtype::Bool) {
        return Ok((Values::Bytes(bytes), rows, width));
    }
    require_at_most(tensor.count(), MOST_CELLS, "entries")?;
    let mut values = Vec::with_capacity(tensor.count());
    dtype.decode(&bytes, &mut values);
    let Some(index) = values.iter().position(|&value| !is_usable(value)) else {
        return Ok((Values::Floats(values), rows, width));
    };
    let (row, column) = (index / width, index % width);
    Err(format!("{:e} at [{row}, {column}] is too large for a feature", values[index]))
}

/// One name for each of `rows`.
pub(super) fn names(tensor: &Tensor, bytes: &[u8], rows: usize) -> Result<Vec<String>, String> {
    // MATLAB has no 1-D arrays, so its labels often come as one row.
    let shape = if tensor.shape == [1, rows] { &tensor.shape[1..] } else { &tensor.shape[..] };
    if shape[0] != rows {
        return Err(format!(
            "it has {}, but the features have {rows}; their first axis counts the rows",
            count(shape[0], "row")
        ));
    }
    if tensor.count() > rows {
        return Err(format!(
            "its shape is {shape:?}, not one value a row; if it is one-hot, save its argmax"
        ));
    }
    let mut names = Vec::with_capacity(rows);
    match &tensor.item {
        Item::Other(code) => {
            names.extend(bytes.chunks(tensor.item.size()).map(|item| text(code, item)))
        }
        Item::Number(dtype) if dtype.is_whole() => {
            dtype.each_integer(bytes, |x| names.push(x.to_string()))
        }
        Item::Number(dtype) => names.extend(dtype.floats(bytes).map(|x| x.to_string())),
    }
    Ok(names)
}

/// Words a fault with advice for an array of a table.
pub(super) fn explain(fault: Fault) -> String {
    match fault {
        Fault::Header(cause) => cause,
        Fault::Pickled => {
            "it holds pickled objects; convert it with astype(float) or astype(str)".into()
        }
        Fault::Dtype(code) if code.ends_with("f16") => {
            "it holds long doubles; convert it with astype(float)".into()
        }
        Fault::Dtype(code) => format!("its dtype `{code}` is neither a real number nor text"),
        Fault::TooLarge { shape, held } | Fault::Length { shape, held, .. } => {
            format!("its {held} bytes do not make up its shape {shape:?}, so it is damaged")
        }
        Fault::Damaged(cause) => format!("it is damaged: {cause}"),
        other => format!("it {other}"),
    }
}
