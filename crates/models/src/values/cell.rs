//! One client's values of one entry.

use std::ops::Deref;

use byzopt::Real;
use byzopt_formats::{Dtype, Kind, Stored};

use crate::error::{Result, room_for};

/// What is wrong with values that [`Cell::new`] does not take.
pub(crate) const UNDECLARED: &str = "holds other data than it declares";

/// A float type that the rules compute in.
pub trait Working: Real + Stored {}

impl<T: Real + Stored> Working for T {}

/// The values, and the dtype that their client gave them.
pub(crate) struct Cell<B> {
    pub(crate) dtype: Dtype,
    values: Storage<B>,
}

enum Storage<B> {
    /// With the type of their parts.
    Given(Dtype, B),
    /// Converted, with two floats for each complex value.
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// Why values cannot take a dtype.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Misfit {
    Kind(Kind),
    Overflow,
}

impl<B: Deref<Target = [u8]>> Cell<B> {
    /// None unless `bytes` hold `count` values. Narrow floats are widened at once, if their node has
    /// not done so, and their bytes need not stay beside the result.
    pub(crate) fn new(dtype: Dtype, count: usize, bytes: B) -> Result<Option<Self>> {
        let is_narrow = !dtype.is_whole() && dtype.part().size() < Dtype::F32.size();
        let fills =
            |part: &Dtype| count.checked_mul(dtype.parts() * part.size()) == Some(bytes.len());
        let mut candidates = is_narrow.then_some(Dtype::F32).into_iter().chain([dtype.part()]);
        let Some(stored) = candidates.find(fills) else { return Ok(None) };
        let mut cell = Self { dtype, values: Storage::Given(stored, bytes) };
        if is_narrow {
            cell.convert::<f32>(dtype)?;
        }
        Ok(Some(cell))
    }

    /// The values, or their parts, as they are stored now.
    pub(crate) fn bytes(&self) -> (Dtype, &[u8]) {
        match &self.values {
            Storage::Given(stored, bytes) => (*stored, bytes),
            Storage::Single(values) => (Dtype::F32, bytemuck::cast_slice(values)),
            Storage::Double(values) => (Dtype::F64, bytemuck::cast_slice(values)),
        }
    }

    /// NaN and infinities fit every float here: the rules find them without another pass.
    pub(crate) fn misfit(&self, standard: Dtype) -> Option<Misfit> {
        if standard.holds(self.dtype) {
            return None;
        }
        let has_fraction = || !self.dtype.is_whole() && self.numbers().any(|x| x.trunc() != x);
        if self.dtype.parts() > standard.parts() || (standard.is_whole() && has_fraction()) {
            return Some(Misfit::Kind(self.dtype.kind()));
        }
        let mut overflows = false;
        if standard.is_whole() {
            let ((stored, bytes), range) = (self.bytes(), standard.range());
            stored.each_integer(bytes, |value| overflows |= !range.contains(&value));
        } else {
            let largest = standard.largest();
            overflows = self.numbers().any(|x| x.abs() > largest && x.is_finite());
        }
        overflows.then_some(Misfit::Overflow)
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.dtype.is_whole() || self.numbers().all(f64::is_finite)
    }

    /// It stops at the first block that differs.
    pub(crate) fn has_values_of(&self, other: &Self) -> bool {
        self.numbers().eq(other.numbers())
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        let (stored, bytes) = self.bytes();
        stored.floats(bytes)
    }

    /// Stores the values as [`floats`](Self::floats) needs them, for an entry of this dtype.
    pub(crate) fn convert<T: Working>(&mut self, standard: Dtype) -> Result<()> {
        let ((stored, bytes), spread) = (self.bytes(), standard.parts() / self.dtype.parts());
        if stored != T::DTYPE || spread > 1 || bytemuck::try_cast_slice::<u8, T>(bytes).is_err() {
            self.values = match T::DTYPE {
                Dtype::F32 => Storage::Single(self.decode(spread)?),
                _ => Storage::Double(self.decode(spread)?),
            };
        }
        Ok(())
    }

    pub(crate) fn floats<T: Working>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes().1)
    }

    /// With a `spread` of 2, each value is followed by an imaginary part of zero.
    fn decode<T: Working>(&self, spread: usize) -> Result<Vec<T>> {
        let (stored, bytes) = self.bytes();
        let mut values = room_for(bytes.len() / stored.size() * spread)?;
        if spread > 1 {
            values.extend(self.numbers().flat_map(|real| [T::narrow(real), T::zero()]));
        } else {
            stored.decode(bytes, &mut values);
        }
        Ok(values)
    }
}
