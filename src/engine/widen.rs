//! Half precision, widened one tile at a time so that the wide values never leave the cache.

use std::ops::Range;

use pulp::Arch;

use super::tile::stride;
use crate::floats::{Real, vectorised};
use crate::reader::Half;

/// Writes these `columns` of `rows`, which are whole lines, to `values` as packed rows.
pub(super) fn widen_halves<T: Real>(
    arch: Arch,
    format: Half,
    rows: &[&[u16]],
    columns: Range<usize>,
    values: &mut [T],
) {
    match (format, arch) {
        #[cfg(target_arch = "x86_64")]
        (Half::F16, Arch::V4(simd)) if size_of::<T>() == size_of::<f32>() => simd.vectorize(
            #[inline(always)]
            || {
                let targets = values.chunks_exact_mut(stride::<T>(columns.len()));
                for (row, target) in rows.iter().zip(targets) {
                    let target = bytemuck::cast_slice_mut::<T, [f32; 16]>(target);
                    for (target, &bits) in
                        target.iter_mut().zip(row[columns.clone()].as_chunks::<16>().0)
                    {
                        *target = pulp::cast(simd.avx512f._mm512_cvtph_ps(pulp::cast(bits)));
                    }
                }
            },
        ),
        _ => widen_rows(arch, format, rows, columns, values),
    }
}

vectorised! {
    fn widen_rows<'a, T>(
        _, format: Half, rows: &'a [&'a [u16]], columns: Range<usize>, values: &'a mut [T],
    ) -> () {
        for (row, target) in rows.iter().zip(values.chunks_exact_mut(stride::<T>(columns.len()))) {
            let pairs = target.iter_mut().zip(&row[columns.clone()]);
            match format {
                Half::Bf16 => for (target, &bits) in pairs { *target = bf16_value(bits) },
                Half::F16 => for (target, &bits) in pairs { *target = f16_value(bits) },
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
    const LEAST_SUBNORMAL: f32 = 1.0 / (1 << 24) as f32;
    let (sign, size) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let size = match size {
        ..0x400 => (size as i32 as f32 * LEAST_SUBNORMAL).to_bits(),
        0x400..0x7c00 => (size << 13) + ((127 - 15) << 23),
        _ => size << 13 | f32::INFINITY.to_bits(),
    };
    T::narrow(f32::from_bits(sign | size).into())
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
        for arch in [Arch::Scalar, Arch::new()] {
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
