//! The entries of one NumPy array.

use npyz::half::f16;
use npyz::{Endianness, TypeChar};

use super::{MOST_CELLS, MOST_ROWS, Values, is_usable, require_at_most};
use byzopt_formats::npy::{self, Header};

/// An array with at least one axis, whose data is as long as its header says.
pub(super) struct Array<'a> {
    header: Header,
    data: &'a [u8],
    item_size: usize,
}

impl<'a> Array<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self, String> {
        let (header, data) =
            npy::split(bytes.strip_prefix(npy::MAGIC).ok_or("it is not in .npy format")?)?;
        let (shape, size) = (&header.shape, header.dtype.size_field() as usize);
        let item_size = match (header.dtype.type_char(), size) {
            (TypeChar::Object, _) => {
                return Err(
                    "it holds pickled objects; convert it with astype(float) or astype(str)".into(),
                );
            }
            (TypeChar::UnicodeStr, 1..) => size.saturating_mul(4),
            (TypeChar::ByteStr, 1..)
            | (TypeChar::Float, 2 | 4 | 8)
            | (TypeChar::Bool | TypeChar::Int | TypeChar::Uint, 1 | 2 | 4 | 8) => size,
            (TypeChar::Float, _) => {
                return Err("it holds long doubles; convert it with astype(float)".into());
            }
            _ => {
                return Err(format!(
                    "its dtype `{}` is neither a real number nor text",
                    header.dtype
                ));
            }
        };
        if shape.is_empty() || shape.contains(&0) || shape.len() > 64 {
            return Err(format!("its shape {shape:?} is not that of rows"));
        }
        if shape.iter().try_fold(item_size, |bytes, &axis| bytes.checked_mul(axis))
            != Some(data.len())
        {
            return Err(format!("its {} bytes do not make up its shape {shape:?}", data.len()));
        }
        require_at_most(shape[0], MOST_ROWS, "rows")?;
        Ok(Self { header, data, item_size })
    }

    /// MATLAB has no 1-D arrays, so its labels often come as one row.
    pub(super) fn upright(mut self, rows: usize) -> Self {
        if self.header.shape == [1, rows] {
            self.header.shape.remove(0);
        }
        self
    }

    pub(super) fn rows(&self) -> usize {
        self.header.shape[0]
    }

    /// The number of entries in a row, over all further axes.
    pub(super) fn width(&self) -> usize {
        self.header.shape[1..].iter().product()
    }

    /// In C order.
    fn items(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.rows() * self.width()).map(|mut index| {
            if self.header.fortran_order {
                index = npy::fortran_position(index, &self.header.shape);
            }
            &self.data[index * self.item_size..][..self.item_size]
        })
    }

    fn word(&self, bytes: &[u8]) -> u64 {
        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        match self.header.dtype.endianness() {
            Endianness::Big => bytes.iter().fold(0, append),
            _ => bytes.iter().rfold(0, append),
        }
    }

    fn integer(&self, item: &[u8]) -> i128 {
        let (word, spare) = (self.word(item), 64 - 8 * item.len());
        match self.header.dtype.type_char() {
            TypeChar::Int => ((word << spare) as i64 >> spare).into(),
            _ => word.into(),
        }
    }

    fn number(&self, item: &[u8]) -> f64 {
        match (self.header.dtype.type_char(), item.len()) {
            (TypeChar::Float, 2) => f16::from_bits(self.word(item) as u16).into(),
            (TypeChar::Float, 4) => f32::from_bits(self.word(item) as u32).into(),
            (TypeChar::Float, _) => f64::from_bits(self.word(item)),
            _ => self.integer(item) as f64,
        }
    }

    pub(super) fn values(&self) -> Result<Values, String> {
        let values: Vec<f64> = match (self.header.dtype.type_char(), self.item_size) {
            (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => {
                return Err("it holds text, not numbers".into());
            }
            (TypeChar::Uint | TypeChar::Bool, 1) => {
                return Ok(Values::Bytes(self.items().map(|item| item[0]).collect()));
            }
            _ => {
                require_at_most(self.rows() * self.width(), MOST_CELLS, "entries")?;
                self.items().map(|item| self.number(item)).collect()
            }
        };
        let Some(index) = values.iter().position(|&value| !is_usable(value)) else {
            return Ok(Values::Floats(values));
        };
        let (row, column) = (index / self.width(), index % self.width());
        Err(format!("{:e} at [{row}, {column}] is too large for a feature", values[index]))
    }

    /// One name a row.
    pub(super) fn names(&self) -> Result<Vec<String>, String> {
        if self.width() > 1 {
            let shape = &self.header.shape;
            return Err(format!(
                "its shape is {shape:?}, not one value a row; if it is one-hot, save its argmax"
            ));
        }
        let letter =
            |code| char::from_u32(self.word(code) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        let name = |item: &'a [u8]| match self.header.dtype.type_char() {
            TypeChar::UnicodeStr => item.chunks(4).map(letter).collect(),
            TypeChar::ByteStr => String::from_utf8_lossy(item).into_owned(),
            TypeChar::Float => self.number(item).to_string(),
            _ => self.integer(item).to_string(),
        };
        Ok(self.items().map(|item| name(item).trim_end_matches('\0').to_owned()).collect())
    }
}
