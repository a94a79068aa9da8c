//! Between the little-endian bytes of a dtype and numbers to compute with.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use pulp::Arch;

use super::Dtype::{self, *};
use super::Stored;
use super::float8::Format;

/// Values that are converted at a time, on the stack or in the cache.
const BLOCK: usize = 1024;

fn items<const SIZE: usize>(bytes: &[u8]) -> impl Iterator<Item = [u8; SIZE]> {
    bytes.as_chunks().0.iter().copied()
}

/// Sets each of `out` from the same place of `values`, with the widest vectors that the processor has.
fn map<A: Copy, B>(values: &[A], out: &mut [B], convert: impl Fn(A) -> B) {
    Arch::new().dispatch(
        #[inline(always)]
        || out.iter_mut().zip(values).for_each(|(out, &value)| *out = convert(value)),
    );
}

fn load<const SIZE: usize, T>(bytes: &[u8], out: &mut [T], value: impl Fn([u8; SIZE]) -> T) {
    map(bytes.as_chunks().0, out, value);
}

fn store<const SIZE: usize, T: Copy>(values: &[T], out: &mut [u8], item: impl Fn(T) -> [u8; SIZE]) {
    map(values, out.as_chunks_mut().0, item);
}

impl Dtype {
    /// Appends the nearest float to each value in `bytes`, or to each half of a complex one.
    pub fn decode<T: Stored>(self, bytes: &[u8], out: &mut Vec<T>) {
        let start = out.len();
        out.resize(start + bytes.len() / self.part().size(), T::zeroed());
        self.decode_into(bytes, &mut out[start..]);
    }

    /// As [`decode`](Self::decode), into a slice of the right length.
    pub fn decode_into<T: Stored>(self, bytes: &[u8], out: &mut [T]) {
        let single = |value: f32| T::nearest(value.into());
        match self.part() {
            F64 => load(bytes, out, |item| T::nearest(f64::from_le_bytes(item))),
            F32 => load(bytes, out, |item| single(f32::from_le_bytes(item))),
            Bf16 => load(bytes, out, |item| {
                single(f32::from_bits(u32::from(u16::from_le_bytes(item)) << 16))
            }),
            // Only the conversion of a slice uses the processor's instruction.
            F16 => {
                let (mut halves, mut singles) = ([f16::ZERO; BLOCK], [0.0; BLOCK]);
                for (bytes, out) in bytes.chunks(2 * BLOCK).zip(out.chunks_mut(BLOCK)) {
                    load(bytes, &mut halves, f16::from_le_bytes);
                    halves[..out.len()].convert_to_f32_slice(&mut singles[..out.len()]);
                    out.iter_mut().zip(&singles).for_each(|(out, &value)| *out = single(value));
                }
            }
            whole if whole.is_whole() => {
                let mut out = out.iter_mut();
                whole.each_integer(bytes, |value| {
                    out.next().into_iter().for_each(|out| *out = T::nearest(value as f64));
                });
            }
            small => {
                let format = Format::of(small);
                load(bytes, out, |[code]| single(format.decode(code)));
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
        let (start, largest) = (out.len(), self.largest());
        out.resize(start + values.len() * self.part().size(), 0);
        let out = &mut out[start..];
        let within = |value: T| match value.into() {
            value if value.is_finite() => value.clamp(-largest, largest),
            other => other,
        };
        // For f32 this stays in f32, and has no branch, so the loops get vector instructions.
        let single = |value: T| match (T::DTYPE, value.into() as f32, largest as f32) {
            (F32, value, largest) if value.abs() > largest && value.abs() <= f32::MAX => {
                largest.copysign(value)
            }
            (F32, value, _) => value,
            _ => round_to_odd(within(value)),
        };
        match self.part() {
            F64 => store(values, out, |value| within(value).to_le_bytes()),
            F32 => store(values, out, |value| (within(value) as f32).to_le_bytes()),
            F16 => {
                let (mut halves, mut singles) = ([f16::ZERO; BLOCK], [0.0; BLOCK]);
                for (values, out) in values.chunks(BLOCK).zip(out.chunks_mut(2 * BLOCK)) {
                    singles.iter_mut().zip(values).for_each(|(to, &value)| *to = single(value));
                    halves[..values.len()].convert_from_f32_slice(&singles[..values.len()]);
                    store(&halves, out, f16::to_le_bytes);
                }
            }
            Bf16 => store(values, out, |value| bf16::from_f32(single(value)).to_le_bytes()),
            small => {
                let format = Format::of(small);
                store(values, out, |value| [format.encode(within(value))]);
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
