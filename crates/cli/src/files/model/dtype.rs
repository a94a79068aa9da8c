//! What the file formats call each dtype.

use byzopt_models::Dtype::{self, *};

/// Each with its name in safetensors and its code in NumPy, where it has them.
const NAMES: [(Dtype, Option<&str>, Option<&str>); 20] = [
    (Bool, Some("BOOL"), Some("b1")),
    (U8, Some("U8"), Some("u1")),
    (I8, Some("I8"), Some("i1")),
    (U16, Some("U16"), Some("u2")),
    (I16, Some("I16"), Some("i2")),
    (U32, Some("U32"), Some("u4")),
    (I32, Some("I32"), Some("i4")),
    (U64, Some("U64"), Some("u8")),
    (I64, Some("I64"), Some("i8")),
    (F8E4M3, Some("F8_E4M3"), None),
    (F8E5M2, Some("F8_E5M2"), None),
    (F8E4M3Fnuz, Some("F8_E4M3FNUZ"), None),
    (F8E5M2Fnuz, Some("F8_E5M2FNUZ"), None),
    (F8E8M0, Some("F8_E8M0"), None),
    (F16, Some("F16"), Some("f2")),
    (Bf16, Some("BF16"), None),
    (F32, Some("F32"), Some("f4")),
    (F64, Some("F64"), Some("f8")),
    (C64, Some("C64"), Some("c8")),
    (C128, None, Some("c16")),
];

pub fn from_safetensors(name: &str) -> Option<Dtype> {
    NAMES.iter().find(|names| names.1 == Some(name)).map(|names| names.0)
}

pub fn from_numpy(code: &str) -> Option<Dtype> {
    NAMES.iter().find(|names| names.2 == Some(code)).map(|names| names.0)
}

pub fn in_safetensors(dtype: Dtype) -> Option<&'static str> {
    NAMES.iter().find(|names| names.0 == dtype)?.1
}

pub fn in_numpy(dtype: Dtype) -> Option<&'static str> {
    NAMES.iter().find(|names| names.0 == dtype)?.2
}
