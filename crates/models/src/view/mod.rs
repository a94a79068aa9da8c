//! One client's values of one entry, wherever they are. They are read in blocks, and never held
//! whole in another type.

mod product;

use std::cell::RefCell;
use std::ops::Range;

use byzopt::Real;
use byzopt::stream::{Half, Lent};
use byzopt_formats::positioned::ReadAt;
use byzopt_formats::{Dtype, Stored};

pub(crate) use self::product::Product;
use crate::accelerator::Resident;
use crate::error::{Result, zeros};

/// The most values that are read at a time.
pub(crate) const BLOCK: usize = 1 << 15;

/// Copies are fastest to the start of a cache line.
const LINE: usize = 64;

/// A float type that the rules compute in.
pub trait Working: Real + Stored {}

impl<T: Real + Stored> Working for T {}

/// Keeps the values of an array within reach.
pub trait Holder {
    /// Where they are.
    fn source(&self) -> Source<'_>;
}

impl Holder for &[u8] {
    fn source(&self) -> Source<'_> {
        Source::Memory(self)
    }
}

/// Where the values of an array are: little-endian, and in C order.
#[derive(Clone)]
pub enum Source<'a> {
    /// In these bytes.
    Memory(&'a [u8]),
    /// In these bytes of a file.
    File(&'a dyn ReadAt, Range<u64>),
    /// On a GPU.
    Resident(&'a dyn Resident),
    /// Nowhere: they are worked out when they are read.
    Product(Box<Product<'a>>),
}

/// Values as numbers. A complex one counts as two.
#[derive(Clone)]
pub(crate) struct View<'a> {
    source: Source<'a>,
    /// The type of each stored number.
    pub(crate) part: Dtype,
    pub(crate) length: usize,
    /// Whether real values stand for complex ones, so that each is followed by a zero.
    is_spread: bool,
}

impl Source<'_> {
    /// Whether it holds so many numbers of this type.
    pub(crate) fn holds(&self, part: Dtype, length: usize) -> bool {
        let bytes = length.checked_mul(part.size()).map(|bytes| bytes as u64);
        match self {
            Self::Memory(own) => bytes == Some(own.len() as u64),
            Self::File(_, own) => bytes == Some(own.end - own.start),
            Self::Resident(own) => bytes == Some(own.size() as u64),
            Self::Product(_) => true,
        }
    }
}

impl<'a> View<'a> {
    /// `source` must [hold](Source::holds) these numbers.
    pub(crate) fn new(source: Source<'a>, part: Dtype, length: usize) -> Self {
        Self { source, part, length, is_spread: false }
    }

    /// These real values as complex ones.
    pub(crate) fn spread(self) -> Self {
        Self { length: 2 * self.length, is_spread: true, ..self }
    }

    /// The values, if they are in memory as `T`.
    pub(crate) fn as_slice<T: Working>(&self) -> Option<&'a [T]> {
        match self.source {
            Source::Memory([]) => Some(&[]),
            Source::Memory(bytes) if self.part == T::DTYPE && !self.is_spread => {
                bytemuck::try_cast_slice(bytes).ok()
            }
            _ => None,
        }
    }

    /// The values from `first` on without converting them, if they are halves, or `T` in memory.
    pub(crate) fn lend<T: Working>(&self, first: usize) -> Option<Lent<'a, T>> {
        let format = match self.part {
            _ if self.is_spread => return None,
            Dtype::Bf16 => Half::Bf16,
            Dtype::F16 => Half::F16,
            _ => return Some(Lent::Own(&self.as_slice()?[first..])),
        };
        match self.source {
            Source::Memory(bytes) => {
                Some(Lent::Halves(format, &bytemuck::try_cast_slice(bytes).ok()?[first..]))
            }
            Source::File(..) => Some(Lent::Unread(format, self.length - first)),
            Source::Resident(_) | Source::Product(_) => None,
        }
    }

    /// Fills `out` with the values from `first` on, as they are stored.
    pub(crate) fn copy(&self, first: usize, out: &mut [u8]) -> Result<()> {
        let size = self.part.size();
        match &self.source {
            Source::File(file, bytes) => {
                Ok(file.read_at(bytes.start + (first * size) as u64, out)?)
            }
            _ => {
                self.with_bytes(first..first + out.len() / size, |bytes| out.copy_from_slice(bytes))
            }
        }
    }

    pub(crate) fn resident(&self) -> Option<&'a dyn Resident> {
        if let Source::Resident(own) = self.source { Some(own) } else { None }
    }

    /// Whether each read has a cost beside that of its values.
    pub(crate) fn prefers_long_reads(&self) -> bool {
        !matches!(self.source, Source::Memory(_))
    }

    /// Fills `out` with the nearest values of `T`, from the value `first` on.
    pub(crate) fn read<T: Working>(&self, first: usize, out: &mut [T]) -> Result<()> {
        if !self.is_spread {
            return self.read_stored(first, out);
        }
        let mut real = vec![T::zero(); (first + out.len()).div_ceil(2) - first.div_ceil(2)];
        self.read_stored(first.div_ceil(2), &mut real)?;
        out.fill(T::zero());
        out.iter_mut().skip(first % 2).step_by(2).zip(real).for_each(|(out, value)| *out = value);
        Ok(())
    }

    fn read_stored<T: Working>(&self, first: usize, out: &mut [T]) -> Result<()> {
        match &self.source {
            Source::Product(product) => product.read(first, out),
            _ if self.part == T::DTYPE => self.copy(first, bytemuck::cast_slice_mut(out)),
            _ => {
                self.with_bytes(first..first + out.len(), |bytes| self.part.decode_into(bytes, out))
            }
        }
    }

    /// Gives `job` these values as they are stored.
    pub(crate) fn with_bytes<R>(
        &self,
        values: Range<usize>,
        job: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        thread_local! {
            static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
        }
        let (start, length) = (values.start * self.part.size(), values.len() * self.part.size());
        match &self.source {
            Source::Memory(bytes) => Ok(job(&bytes[start..][..length])),
            Source::File(file, bytes) => {
                let mut buffer = BUFFER.take();
                if buffer.len() < length + LINE {
                    buffer = zeros(length + LINE)?;
                }
                let skip = buffer.as_ptr().addr().wrapping_neg() % LINE;
                let aligned = &mut buffer[skip..][..length];
                file.read_at(bytes.start + start as u64, aligned)?;
                let result = job(aligned);
                BUFFER.set(buffer);
                Ok(result)
            }
            Source::Resident(own) => Ok(job(&own.copy(values)?)),
            Source::Product(product) => {
                let (mut floats, mut bytes) = (zeros::<f64>(values.len())?, Vec::new());
                product.read(values.start, &mut floats)?;
                self.part.encode(&floats, &mut bytes);
                Ok(job(&bytes))
            }
        }
    }

    /// Whether any value passes the `test`. It stops at the first block with one.
    pub(crate) fn any<T: Working>(&self, test: impl Fn(T) -> bool + Copy) -> Result<bool> {
        if let Some(values) = self.as_slice() {
            return Ok(any(values, test));
        }
        let mut values = Vec::new();
        any_block(self.length, |block| {
            values.resize(block.len(), T::zero());
            self.read(block.start, &mut values).map(|()| any(&values, test))
        })
    }

    /// Whether two views of one length have equal values. It stops at the first block that differs.
    pub(crate) fn equals(&self, other: &Self) -> Result<bool> {
        let (mut own, mut others) = (Vec::<f64>::new(), Vec::<f64>::new());
        let differs = any_block(self.length.min(other.length), |block| {
            own.resize(block.len(), 0.0);
            others.resize(block.len(), 0.0);
            self.read(block.start, &mut own)?;
            other.read(block.start, &mut others).map(|()| own != others)
        })?;
        Ok(!differs && self.length == other.length)
    }
}

/// Whether `test` holds of any block of `0..length`. The first is short, since it often settles the
/// question.
pub(crate) fn any_block(
    length: usize,
    mut test: impl FnMut(Range<usize>) -> Result<bool>,
) -> Result<bool> {
    let (mut start, mut size) = (0, 256);
    while start < length {
        if test(start..length.min(start + size))? {
            return Ok(true);
        }
        (start, size) = (start + size, BLOCK);
    }
    Ok(false)
}

/// Whole blocks are tested without a branch, which lets the compiler use vector instructions.
pub(crate) fn any<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> bool {
    values.chunks(256).any(|block| block.iter().fold(false, |found, &value| found | test(value)))
}
