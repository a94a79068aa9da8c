//! The types of a tensor's values, and which of them holds which.

mod convert;
mod float8;

use std::ops::RangeInclusive;

use Dtype::*;

/// What a dtype's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// False and true, which count as 0 and 1.
    Booleans,
    /// Signed or unsigned.
    Integers,
    /// Of any width.
    Floats,
    /// Two floats each.
    #[strum(to_string = "complex numbers")]
    Complex,
}

macro_rules! dtypes {
    ($($Dtype:ident: $($fact:expr),+;)+) => {
        /// A type of values, named as in NumPy and PyTorch.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Dtype {
            $($Dtype,)+
        }

        const FACTS: &[Facts] = &[$(($Dtype, $($fact),+),)+];
    };
}

/// A dtype, its name, kind, size and digits, its name in safetensors and its code in NumPy.
type Facts = (Dtype, &'static str, Kind, usize, u32, Option<&'static str>, Option<&'static str>);

// From the narrowest to the widest.
dtypes! {
    Bool: "bool", Kind::Booleans, 1, 1, Some("BOOL"), Some("b1");
    U8: "uint8", Kind::Integers, 1, 8, Some("U8"), Some("u1");
    I8: "int8", Kind::Integers, 1, 7, Some("I8"), Some("i1");
    U16: "uint16", Kind::Integers, 2, 16, Some("U16"), Some("u2");
    I16: "int16", Kind::Integers, 2, 15, Some("I16"), Some("i2");
    U32: "uint32", Kind::Integers, 4, 32, Some("U32"), Some("u4");
    I32: "int32", Kind::Integers, 4, 31, Some("I32"), Some("i4");
    U64: "uint64", Kind::Integers, 8, 64, Some("U64"), Some("u8");
    I64: "int64", Kind::Integers, 8, 63, Some("I64"), Some("i8");
    F8E4M3: "float8_e4m3fn", Kind::Floats, 1, 4, Some("F8_E4M3"), None;
    F8E5M2: "float8_e5m2", Kind::Floats, 1, 3, Some("F8_E5M2"), None;
    F8E4M3Fnuz: "float8_e4m3fnuz", Kind::Floats, 1, 4, Some("F8_E4M3FNUZ"), None;
    F8E5M2Fnuz: "float8_e5m2fnuz", Kind::Floats, 1, 3, Some("F8_E5M2FNUZ"), None;
    F8E8M0: "float8_e8m0fnu", Kind::Floats, 1, 1, Some("F8_E8M0"), None;
    F16: "float16", Kind::Floats, 2, 11, Some("F16"), Some("f2");
    Bf16: "bfloat16", Kind::Floats, 2, 8, Some("BF16"), None;
    F32: "float32", Kind::Floats, 4, 24, Some("F32"), Some("f4");
    F64: "float64", Kind::Floats, 8, 53, Some("F64"), Some("f8");
    C32: "complex32", Kind::Complex, 4, 11, None, None;
    C64: "complex64", Kind::Complex, 8, 24, Some("C64"), Some("c8");
    C128: "complex128", Kind::Complex, 16, 53, None, Some("c16");
}

/// `f32` or `f64`: the types that values are decoded to, and written from.
pub trait Stored: bytemuck::Pod + Into<f64> {
    /// The same type as a dtype.
    const DTYPE: Dtype;

    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

impl Stored for f32 {
    const DTYPE: Dtype = F32;

    #[inline]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Stored for f64 {
    const DTYPE: Dtype = F64;

    #[inline]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Dtype {
    /// From the narrowest to the widest.
    pub fn all() -> impl Iterator<Item = Self> {
        FACTS.iter().map(|facts| facts.0)
    }

    /// The dtype that NumPy or PyTorch calls so.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|dtype| dtype.name() == name)
    }

    /// As in `float32`.
    pub fn name(self) -> &'static str {
        FACTS[self as usize].1
    }

    /// What its values are.
    pub fn kind(self) -> Kind {
        FACTS[self as usize].2
    }

    /// In bytes.
    pub fn size(self) -> usize {
        FACTS[self as usize].3
    }

    /// The significant binary digits of a part.
    fn digits(self) -> u32 {
        FACTS[self as usize].4
    }

    /// As in `F32`, if safetensors has this dtype.
    pub fn in_safetensors(self) -> Option<&'static str> {
        FACTS[self as usize].5
    }

    /// As in `f4`, if NumPy has this dtype.
    pub(crate) fn in_numpy(self) -> Option<&'static str> {
        FACTS[self as usize].6
    }

    /// Whether its values are integers or booleans.
    pub fn is_whole(self) -> bool {
        matches!(self.kind(), Kind::Booleans | Kind::Integers)
    }

    /// The type of each half of a complex number. Any other dtype is its own part.
    pub fn part(self) -> Self {
        match self {
            C32 => F16,
            C64 => F32,
            C128 => F64,
            real => real,
        }
    }

    /// How many parts a value has.
    pub fn parts(self) -> usize {
        self.size() / self.part().size()
    }

    /// The narrowest dtype that holds at least `least` of `dtypes`.
    pub fn narrowest(dtypes: &[Self], least: usize) -> Self {
        let is_enough =
            |wide: &Self| dtypes.iter().filter(|own| wide.holds(**own)).count() >= least;
        Self::all().find(is_enough).unwrap_or(C128)
    }

    /// Whether every value of `other` is one of this dtype. As in NumPy, f64 counts as holding
    /// every integer, since no dtype does better.
    pub fn holds(self, other: Self) -> bool {
        if self.is_whole() {
            let holds = |value: &i128| self.range().contains(value);
            return other.is_whole() && holds(other.range().start()) && holds(other.range().end());
        }
        let (wide, narrow) = (self.part(), other.part());
        let is_finer = wide.digits() >= narrow.digits() && wide.smallest() <= narrow.smallest();
        let covers = wide != F8E8M0 && is_finer && wide.largest() >= narrow.largest();
        self.parts() >= other.parts() && (wide == narrow || wide == F64 || covers)
    }

    /// The values of integers or booleans.
    pub fn range(self) -> RangeInclusive<i128> {
        let limit = 1 << self.digits();
        if matches!(self, I8 | I16 | I32 | I64) { -limit..=limit - 1 } else { 0..=limit - 1 }
    }

    /// The largest finite value of a part.
    pub fn largest(self) -> f64 {
        match self.part() {
            F16 => half::f16::MAX.into(),
            Bf16 => half::bf16::MAX.into(),
            F32 => f32::MAX.into(),
            F64 => f64::MAX,
            whole if whole.is_whole() => *whole.range().end() as f64,
            small => float8::Format::of(small).largest(),
        }
    }

    /// The smallest positive value of a part.
    fn smallest(self) -> f64 {
        match self.part() {
            F16 => half::f16::from_bits(1).into(),
            Bf16 => half::bf16::from_bits(1).into(),
            F32 => f32::from_bits(1).into(),
            F64 => f64::from_bits(1),
            whole if whole.is_whole() => 1.0,
            small => float8::Format::of(small).smallest(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every value of a dtype of one or two bytes.
    fn all_values(dtype: Dtype) -> Vec<f64> {
        let codes = 0..1_usize << (8 * dtype.size());
        let bytes: Vec<u8> =
            codes.flat_map(|code| code.to_le_bytes()[..dtype.size()].to_vec()).collect();
        let mut values = Vec::new();
        dtype.decode(&bytes, &mut values);
        values.retain(|value: &f64| value.is_finite());
        values
    }

    fn through(dtype: Dtype, values: &[f64]) -> Vec<f64> {
        let (mut bytes, mut back) = (Vec::new(), Vec::new());
        dtype.encode(values, &mut bytes);
        dtype.decode(&bytes, &mut back);
        back
    }

    fn dtypes(keep: fn(Dtype) -> bool) -> impl Iterator<Item = Dtype> {
        Dtype::all().filter(move |&dtype| keep(dtype))
    }

    #[test]
    fn a_float_holds_a_dtype_if_every_value_comes_back() {
        for narrow in dtypes(|dtype| dtype.size() <= 2) {
            let values = all_values(narrow);
            for wide in dtypes(|dtype| dtype.kind() == Kind::Floats) {
                let comes_back = through(wide, &values) == values;
                assert_eq!(wide.holds(narrow), comes_back, "{wide:?} and {narrow:?}");
            }
        }
    }

    #[test]
    fn rounding_takes_the_nearest_value_and_stays_finite() {
        for dtype in dtypes(|dtype| dtype.kind() == Kind::Floats && dtype.size() <= 2) {
            let mut values = all_values(dtype);
            values.sort_by(f64::total_cmp);
            values.dedup();
            let middles = values.windows(2).map(|pair| pair[0].midpoint(pair[1]));
            let below: Vec<f64> = middles.clone().map(f64::next_down).collect();
            let above: Vec<f64> = middles.map(f64::next_up).collect();
            assert_eq!(through(dtype, &below), values[..values.len() - 1], "{dtype:?}");
            assert_eq!(through(dtype, &above), values[1..], "{dtype:?}");
            let ends = [values[0], values[values.len() - 1]];
            assert_eq!(through(dtype, &[f64::MIN, f64::MAX]), ends, "{dtype:?}");
        }
    }

    #[test]
    fn an_f32_is_rounded_as_the_same_value_in_f64_is() {
        let codes = (0..=u32::MAX).step_by(0x1000).flat_map(|code| [code, code + 1, code + 0xfff]);
        let singles = Vec::from_iter(codes.map(f32::from_bits).filter(|value| !value.is_nan()));
        let doubles = Vec::from_iter(singles.iter().map(|&value| f64::from(value)));
        for dtype in [F16, Bf16] {
            let (mut found, mut expected) = (Vec::new(), Vec::new());
            dtype.encode(&singles, &mut found);
            dtype.encode(&doubles, &mut expected);
            assert!(found == expected, "{dtype:?}");
        }
    }

    #[test]
    fn the_narrowest_dtype_may_be_one_that_nobody_has() {
        assert_eq!(Dtype::narrowest(&[F16, Bf16, F8E4M3], 3), F32);
        assert_eq!(Dtype::narrowest(&[F16, F16, F64], 2), F16);
        assert_eq!(Dtype::narrowest(&[U8, I8, Bool], 3), I16);
        assert_eq!(Dtype::narrowest(&[I64, F32], 2), F64);
        assert_eq!(Dtype::narrowest(&[C32, F32], 2), C64);
    }
}
