//! Reading NumPy's `.npy` format.

use byzopt_formats::npy::{self, Header, fortran_position};
use npyz::half::f16;
use npyz::{Endianness, TypeChar};

use super::limits::{require_few_clients, reserve};
use super::{Clients, Remarks, Updates, Values};
use byzopt_formats::{Error, Result};

/// NumPy's own limit.
pub const MOST_AXES: usize = 64;

/// Reads what follows [`npy::MAGIC`]. The first axis counts the clients.
pub fn read(bytes: &[u8], remarks: &mut Remarks) -> Result<Updates> {
    let (header, data) = npy::split(bytes).map_err(Error::new)?;
    let shape = &header.shape;
    let count = match shape[..] {
        [] => return Err(Error::new("the array is a single number, not one row a client")),
        _ if shape.len() > MOST_AXES => return Err(Error::new("the array has too many axes")),
        _ if shape.contains(&0) => {
            return Err(Error::new(format!("the array is empty: its shape is {shape:?}")));
        }
        [count, ..] => count,
    };
    let array = Array { header: &header, data };
    let values = array.values()?;
    require_few_clients(count)?;
    if header.dtype.type_char() != TypeChar::Float {
        remarks.notes.push(format!("read the integers ({}) as f64", header.dtype));
    }
    if shape.len() > 2 {
        let width: usize = shape[1..].iter().product();
        remarks.notes.push(format!("flattened the shape {shape:?} to {count} rows of {width}"));
    }
    Ok(Updates { values, clients: Clients { count, ..Clients::default() } })
}

struct Array<'a> {
    header: &'a Header,
    data: &'a [u8],
}

impl Array<'_> {
    fn values(&self) -> Result<Values> {
        use TypeChar::{Float, Int, Object, Uint};
        let dtype = &self.header.dtype;
        Ok(match (dtype.type_char(), dtype.size_field()) {
            (Float, 2) => Values::Single(self.decode(|bytes| f16::from_le_bytes(bytes).to_f32())?),
            (Float, 4) => Values::Single(self.decode(f32::from_le_bytes)?),
            (Float, 8) => Values::Double(self.decode(f64::from_le_bytes)?),
            (Int, 1) => self.integers(i8::from_le_bytes)?,
            (Int, 2) => self.integers(i16::from_le_bytes)?,
            (Int, 4) => self.integers(i32::from_le_bytes)?,
            (Int, 8) => self.integers(i64::from_le_bytes)?,
            (Uint, 1) => self.integers(u8::from_le_bytes)?,
            (Uint, 2) => self.integers(u16::from_le_bytes)?,
            (Uint, 4) => self.integers(u32::from_le_bytes)?,
            (Uint, 8) => self.integers(u64::from_le_bytes)?,
            (Object, _) => {
                return Err(Error::new(
                    "the array holds pickled Python objects; stack the updates into one float array",
                ));
            }
            _ => {
                return Err(Error::new(format!(
                    "the dtype is `{dtype}`; save the array as float16, float32 or float64"
                )));
            }
        })
    }

    /// Integers past 2^53 round. Refusing them would let one client stop the aggregation.
    fn integers<const SIZE: usize, I: Into<i128>>(
        &self,
        read: fn([u8; SIZE]) -> I,
    ) -> Result<Values> {
        Ok(Values::Double(self.decode(|bytes| read(bytes).into() as f64)?))
    }

    /// The values in C order. `read` takes little-endian bytes.
    fn decode<const SIZE: usize, T>(&self, read: impl Fn([u8; SIZE]) -> T) -> Result<Vec<T>> {
        self.require_length(SIZE)?;
        let (items, _) = self.data.as_chunks::<SIZE>();
        let big_endian = self.header.dtype.endianness() == Endianness::Big;
        let value = |mut bytes: [u8; SIZE]| {
            if big_endian {
                bytes.reverse();
            }
            read(bytes)
        };
        let mut values = reserve(1, items.len())?;
        if self.header.fortran_order {
            let position = |index| fortran_position(index, &self.header.shape);
            values.extend((0..items.len()).map(|index| value(items[position(index)])));
        } else {
            values.extend(items.iter().copied().map(value));
        }
        Ok(values)
    }

    fn require_length(&self, item_size: usize) -> Result<()> {
        let (shape, found) = (&self.header.shape, self.data.len());
        let cause = match shape.iter().try_fold(item_size, |bytes, &axis| bytes.checked_mul(axis)) {
            Some(needed) if needed == found => return Ok(()),
            Some(needed) if needed > found => format!(
                "the file is cut short: the shape {shape:?} needs {needed} bytes of data, and \
                 there are {found}"
            ),
            Some(needed) => format!(
                "{} bytes follow the array of shape {shape:?}; if several arrays were saved to \
                 this file, stack them into one",
                found - needed
            ),
            None => format!("the header's shape {shape:?} is too large for any file"),
        };
        Err(Error::new(cause))
    }
}
