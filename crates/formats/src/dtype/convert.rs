//! Between the little-endian bytes of a dtype and numbers to compute with.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::Dtype::{self, *};
use super::Stored;
use super::float8::Format;

/// Values that are converted at a time, on the stack or in the cache.
const BLOCK: usize = 1024;

fn items<const SIZE: usize>(bytes: &[u8]) -> impl Iterator<Item = [u8; SIZE]> {
    bytes.as_chunks().0.iter().copied()
}

impl Dtype {
    /// Appends the nearest float to each value in `bytes`, or to each half of a complex one.
    pub fn decode<T: Stored>(self, bytes: &[u8], out: &mut Vec<T>) {
        let single = |value: f32| T::nearest(value.into());
        match self.part() {
            F64 => out.extend(items(bytes).map(|item| T::nearest(f64::from_le_bytes(item)))),
            F32 => out.extend(items(bytes).map(|item| single(f32::from_le_bytes(item)))),
            Bf16 => out.extend(items(bytes).map(|[a, b]| single(f32::from_le_bytes([0, 0, a, b])))),
            // Only the conversion of a slice uses the processor's instruction.
            F16 => bytes.chunks(2 * BLOCK).for_each(|block| {
                let (mut halves, mut singles) = ([f16::ZERO; BLOCK], [0.0; BLOCK]);
                halves
                    .iter_mut()
                    .zip(items(block))
                    .for_each(|(to, item)| *to = f16::from_le_bytes(item));
                halves.convert_to_f32_slice(&mut singles);
                out.extend(singles[..block.len() / 2].iter().copied().map(single));
            }),
            whole if whole.is_whole() => {
                whole.each_integer(bytes, |value| out.push(T::nearest(value as f64)))
            }
            small => {
                let format = Format::of(small);
                out.extend(bytes.iter().map(|&code| single(format.decode(code))));
            }
        }
    }

    /// Calls `visit` with each value in `bytes`. A float loses its fraction.
    pub fn each_integer(self, bytes: &[u8], mut visit: impl FnMut(i128)) {
        match self {
            Bool => bytes.iter().for_each(|&byte| visit((byte != 0).into())),
            U8 => bytes.iter().for_each(|&byte| visit(byte.into())),
            I8 => items(bytes).for_each(|item| visit(i8::from_le_bytes(item).into())),
            U16 => items(bytes).for_each(|item| visit(u16::from_le_bytes(item).into())),
            I16 => items(bytes).for_each(|item| visit(i16::from_le_bytes(item).into())),
            U32 => items(bytes).for_each(|item| visit(u32::from_le_bytes(item).into())),
            I32 => items(bytes).for_each(|item| visit(i32::from_le_bytes(item).into())),
            U64 => items(bytes).for_each(|item| visit(u64::from_le_bytes(item).into())),
            I64 => items(bytes).for_each(|item| visit(i64::from_le_bytes(item).into())),
            _ => self.floats(bytes).for_each(|value| visit(value as i128)),
        }
    }

    /// The values in `bytes` as floats. Only a few are decoded at a time.
    pub fn floats(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes.chunks(BLOCK * self.part().size()).flat_map(move |block| {
            let mut values = Vec::with_capacity(BLOCK);
            self.decode(block, &mut values);
            values
        })
    }

    /// Appends the nearest value of this float type, or of its parts, to each of `values`. A finite
    /// value stays finite.
    pub fn encode<T: Stored>(self, values: &[T], out: &mut Vec<u8>) {
        let largest = self.largest();
        let within =
            |value: f64| if value.is_finite() { value.clamp(-largest, largest) } else { value };
        let values = values.iter().map(|&value| within(value.into()));
        match self.part() {
            F64 => out.extend(values.flat_map(f64::to_le_bytes)),
            F32 => out.extend(values.flat_map(|value| (value as f32).to_le_bytes())),
            F16 => out.extend(values.flat_map(|x| f16::from_f32(round_to_odd(x)).to_le_bytes())),
            Bf16 => out.extend(values.flat_map(|x| bf16::from_f32(round_to_odd(x)).to_le_bytes())),
            small => {
                let format = Format::of(small);
                out.extend(values.map(|value| format.encode(value)));
            }
        }
    }
}

/// The one of the two neighbours in f32 whose last bit is set, unless `value` is exact. That bit
/// remembers that digits were cut, so a second rounding gives what a single one would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | 1)
}
