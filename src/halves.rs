//! Rows in half precision, which are widened to `f32` as they are read.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::error::Error;
use crate::reader::{Half, Lent, RowReader};
use crate::rows::Rows;

impl RowReader<f32> for Rows<'_, f16> {
    fn shape(&self) -> (usize, usize) {
        (self.n(), self.d())
    }

    fn read(&self, row: usize, first: usize, out: &mut [f32]) -> Result<(), Error> {
        self.convert(row, first, out, <[f16]>::convert_to_f32_slice)
    }

    fn lend(&self, row: usize, first: usize) -> Option<Lent<'_, f32>> {
        Some(Lent::Halves(Half::F16, self.piece(row, first)?.reinterpret_cast()))
    }
}

impl RowReader<f32> for Rows<'_, bf16> {
    fn shape(&self) -> (usize, usize) {
        (self.n(), self.d())
    }

    fn read(&self, row: usize, first: usize, out: &mut [f32]) -> Result<(), Error> {
        // A bf16 is the upper half of an f32. `to_f32` also tests for NaN, which takes longer.
        let widen = |value: &bf16| f32::from_bits(u32::from(value.to_bits()) << 16);
        self.convert(row, first, out, |values, out| {
            out.iter_mut().zip(values).for_each(|(out, value)| *out = widen(value));
        })
    }

    fn lend(&self, row: usize, first: usize) -> Option<Lent<'_, f32>> {
        Some(Lent::Halves(Half::Bf16, self.piece(row, first)?.reinterpret_cast()))
    }
}
