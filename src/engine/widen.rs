//! Half precision, widened one tile at a time so that the wide values never leave the cache.

use std::ops::Range;

use pulp::Arch;

use super::tile::stride;
use crate::floats::{Real, power_of_two, vectorised};
use crate::reader::Half;

/// Writes these `columns` of `rows`, which are whole lines, to `values` as packed rows.
pub(super) fn widen_halves<T: Real>(
    arch: Arch,
    format: Half,
    rows: &[&[u16]],
    columns: Range<usize>,
    values: &mut [T],
) {
    let stride = stride::<T>(columns.len());
    widen::<T, 0>(arch, format, rows, columns, &[], values, stride);
}

/// Writes the columns of `rows` from `start` on, less those of `centre`, `stride` apart.
pub(super) fn subtract_halves<T: Real>(
    arch: Arch,
    format: Half,
    rows: &[&[u16]],
    start: usize,
    centre: &[T],
    values: &mut [T],
    stride: usize,
) {
    widen::<T, 1>(arch, format, rows, start..start + centre.len(), centre, values, stride);
}

/// Subtracts the `centre` so many `TIMES`: once, or not at all.
fn widen<T: Real, const TIMES: usize>(
    arch: Arch,
    format: Half,
    rows: &[&[u16]],
    columns: Range<usize>,
    centre: &[T],
    values: &mut [T],
    stride: usize,
) {
    match (format, arch) {
        #[cfg(target_arch = "x86_64")]
        (Half::F16, Arch::V4(simd)) if size_of::<T>() == size_of::<f32>() => simd.vectorize(
            #[inline(always)]
            || {
                let centre = bytemuck::cast_slice::<T, pulp::f32x16>(centre);
                for (row, target) in rows.iter().zip(values.chunks_mut(stride)) {
                    let target = bytemuck::cast_slice_mut::<T, pulp::f32x16>(target);
                    let pairs = target.iter_mut().zip(row[columns.clone()].as_chunks::<16>().0);
                    for (c, (target, &bits)) in pairs.enumerate() {
                        let value = pulp::cast(simd.avx512f._mm512_cvtph_ps(pulp::cast(bits)));
                        *target =
                            if TIMES == 0 { value } else { simd.sub_f32x16(value, centre[c]) };
                    }
                }
            },
        ),
        _ => widen_rows::<T, TIMES>(arch, format, rows, columns, centre, values, stride),
    }
}

vectorised! {
    fn widen_rows<'a, T, const TIMES>(
        v,
        format: Half,
        rows: &'a [&'a [u16]],
        columns: Range<usize>,
        centre: &'a [T],
        values: &'a mut [T],
        stride: usize,
    ) -> () {
        let (centre, lanes) = (v.view(centre), size_of::<T::Vector<S>>() / size_of::<T>());
        for (row, target) in rows.iter().zip(values.chunks_mut(stride)) {
            let pairs = v.view_mut(target).iter_mut().zip(row[columns.clone()].chunks_exact(lanes));
            for (c, (target, bits)) in pairs.enumerate() {
                let mut value = [v.zero()];
                let values = bytemuck::cast_slice_mut::<_, T>(&mut value);
                match format {
                    Half::Bf16 => for k in 0..lanes { values[k] = bf16_value(bits[k]) },
                    Half::F16 => for k in 0..lanes { values[k] = f16_value(bits[k]) },
                }
                *target = if TIMES == 0 { value[0] } else { v.sub(value[0], centre[c]) };
            }
        }
    }
}

/// A bf16 is the upper half of an f32.
#[inline(always)]
fn bf16_value<T: Real>(bits: u16) -> T {
    T::narrow(f32::from_bits(u32::from(bits) << 16).into())
}

/// Unlike the conversions of the crate `half`, this compiles to vector instructions inside a loop.
#[inline(always)]
fn f16_value<T: Real>(bits: u16) -> T {
    const LEAST_NORMAL: f32 = power_of_two(-14) as f32;
    let bits = (i32::from(bits as i16) << 13) as u32;
    // Adding 224 to the exponent turns the greatest one of f16 into that of f32, which keeps
    // infinity and NaN. The product then makes up for that, and for the two types' offsets.
    let size = f32::from_bits((bits & 0x0fff_e000) + (224 << 23)) * power_of_two(-112) as f32;
    // A subnormal value has no leading 1. It is the only kind for which this is less.
    let subnormal = size + size - LEAST_NORMAL;
    let size = if subnormal < size { subnormal } else { size };
    T::narrow(f32::from_bits(bits & 0x8000_0000 | size.to_bits()).into())
}

#[cfg(feature = "half")]
#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn every_half_widens_to_its_value() {
        let all = Vec::from_iter(0..=u16::MAX);
        let mut found = vec![0.0_f32; stride::<f32>(all.len())];
        for arch in crate::engine::back_ends::back_ends() {
            for format in [Half::Bf16, Half::F16] {
                widen_halves(arch, format, &[&all], 0..all.len(), &mut found);
                for (&bits, found) in all.iter().zip(&found) {
                    let value = match format {
                        Half::Bf16 => bf16::from_bits(bits).to_f32(),
                        Half::F16 => f16::from_bits(bits).to_f32(),
                    };
                    let are_nan = value.is_nan() && found.is_nan();
                    assert!(are_nan || value.to_bits() == found.to_bits(), "{bits:x}");
                }
            }
        }
    }
}
