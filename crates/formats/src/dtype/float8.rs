//! The floats of one byte. Each format is small enough to be a list of its values.

use std::sync::LazyLock;

use super::Dtype;

const SIGN: u8 = 0x80;

pub(super) struct Format {
    /// The value of each code.
    values: [f32; 256],
    /// The codes below this are the finite values that are not negative, in ascending order.
    finite: usize,
    nan: u8,
}

impl Format {
    pub(super) fn of(dtype: Dtype) -> &'static Self {
        static FORMATS: LazyLock<[Format; 5]> = LazyLock::new(|| {
            let mut e5m2 = Format::signed(2, 15, 0x7c, 0x7f);
            (e5m2.values[0x7c], e5m2.values[0xfc]) = (f32::INFINITY, f32::NEG_INFINITY);
            let mut powers = std::array::from_fn(|code| 2_f64.powi(code as i32 - 127) as f32);
            powers[0xff] = f32::NAN;
            [
                Format::signed(3, 7, 0x7f, 0x7f),
                e5m2,
                // These two spend the code of −0 on NaN.
                Format::signed(3, 8, 0x80, SIGN),
                Format::signed(2, 16, 0x80, SIGN),
                Format { values: powers, finite: 0xff, nan: 0xff },
            ]
        });
        &FORMATS[dtype as usize - Dtype::F8E4M3 as usize]
    }

    /// A sign, an exponent with this `bias`, and this many bits of `fraction`.
    fn signed(fraction: i32, bias: i32, finite: usize, nan: u8) -> Self {
        let value = |code: usize| {
            let unsigned = code as i32 & 0x7f;
            if unsigned as usize >= finite || code == usize::from(nan) {
                return f32::NAN;
            }
            let (exponent, digits) = (unsigned >> fraction, unsigned % (1 << fraction));
            let leading = if exponent == 0 { 0 } else { 1 << fraction };
            let size = (leading + digits) as f32 * 2_f32.powi(exponent.max(1) - bias - fraction);
            if code >= usize::from(SIGN) { -size } else { size }
        };
        Self { values: std::array::from_fn(value), finite, nan }
    }

    pub(super) fn largest(&self) -> f64 {
        self.values[self.finite - 1].into()
    }

    pub(super) fn smallest(&self) -> f64 {
        self.values[usize::from(self.values[0] == 0.0)].into()
    }

    #[inline]
    pub(super) fn decode(&self, code: u8) -> f32 {
        self.values[usize::from(code)]
    }

    /// The code of the nearest finite value, or the even one of two. NaN stands in for an infinity
    /// that the format lacks.
    pub(super) fn encode(&self, value: f64) -> u8 {
        if !value.is_finite() {
            let exact = self.values.iter().position(|&own| f64::from(own) == value);
            return exact.map_or(self.nan, |code| code as u8);
        }
        let is_signed = self.finite <= SIGN.into();
        let (sizes, size) =
            (&self.values[..self.finite], if is_signed { value.abs() } else { value });
        let above = sizes.partition_point(|&own| f64::from(own) < size).clamp(1, self.finite - 1);
        let middle = f64::from(sizes[above - 1]).midpoint(sizes[above].into());
        let code = (above - usize::from(size < middle || (size == middle && above % 2 == 1))) as u8;
        if is_signed && value.is_sign_negative() && code | SIGN != self.nan {
            code | SIGN
        } else {
            code
        }
    }
}
