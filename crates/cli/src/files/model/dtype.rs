//! The types of a tensor's values, and their little-endian bytes.

use npyz::half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Floats,
    Integers,
    Booleans,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dtype {
    F16,
    Bf16,
    F32,
    F64,
    /// With its size in bytes.
    Signed(u8),
    Unsigned(u8),
    Bool,
}

use Dtype::{Bf16, Bool, F16, F32, F64, Signed, Unsigned};

/// Each with its name in safetensors, and with NumPy's code if it has one.
const NAMES: [(Dtype, &str, Option<&str>); 13] = [
    (F16, "F16", Some("f2")),
    (Bf16, "BF16", None),
    (F32, "F32", Some("f4")),
    (F64, "F64", Some("f8")),
    (Signed(1), "I8", Some("i1")),
    (Signed(2), "I16", Some("i2")),
    (Signed(4), "I32", Some("i4")),
    (Signed(8), "I64", Some("i8")),
    (Unsigned(1), "U8", Some("u1")),
    (Unsigned(2), "U16", Some("u2")),
    (Unsigned(4), "U32", Some("u4")),
    (Unsigned(8), "U64", Some("u8")),
    (Bool, "BOOL", Some("b1")),
];

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Floats => "floats",
            Self::Integers => "integers",
            Self::Booleans => "booleans",
        }
    }
}

impl Dtype {
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn from_numpy(code: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.2 == Some(code)).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub fn numpy(self) -> Option<&'static str> {
        NAMES.iter().find(|entry| entry.0 == self)?.2
    }

    pub fn kind(self) -> Kind {
        match self {
            F16 | Bf16 | F32 | F64 => Kind::Floats,
            Signed(_) | Unsigned(_) => Kind::Integers,
            Bool => Kind::Booleans,
        }
    }

    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Bool => 1,
            F16 | Bf16 => 2,
            F32 => 4,
            F64 => 8,
            Signed(size) | Unsigned(size) => size.into(),
        }
    }

    /// The largest finite value of a float type.
    pub fn largest(self) -> f64 {
        match self {
            F16 => f16::MAX.into(),
            Bf16 => bf16::MAX.into(),
            F32 => f32::MAX.into(),
            _ => f64::MAX,
        }
    }

    /// The value in `item`, of a float type.
    pub fn float(self, item: &[u8]) -> f64 {
        match self {
            F16 => f16::from_le_bytes(first(item)).into(),
            Bf16 => bf16::from_le_bytes(first(item)).into(),
            F32 => f32::from_le_bytes(first(item)).into(),
            _ => f64::from_le_bytes(first(item)),
        }
    }

    /// Appends the nearest finite value of a float type.
    pub fn push_float(self, value: f64, out: &mut Vec<u8>) {
        let value = value.clamp(-self.largest(), self.largest());
        match self {
            F16 => out.extend(f16::from_f64(value).to_le_bytes()),
            Bf16 => out.extend(bf16::from_f64(value).to_le_bytes()),
            F32 => out.extend((value as f32).to_le_bytes()),
            _ => out.extend(value.to_le_bytes()),
        }
    }

    /// The value in `item`, of any other type.
    pub fn integer(self, item: &[u8]) -> i128 {
        let is_negative = matches!(self, Signed(_)) && item[item.len() - 1] >= 0x80;
        let mut bytes = [if is_negative { 0xff } else { 0 }; 16];
        bytes[..item.len()].copy_from_slice(item);
        let value = i128::from_le_bytes(bytes);
        if self == Bool { (value != 0).into() } else { value }
    }

    /// Appends `value`, cut to this type's size, and says whether it came through whole.
    pub fn push_integer(self, value: i128, out: &mut Vec<u8>) -> bool {
        let item = &value.to_le_bytes()[..self.size()];
        out.extend(item);
        self.integer(item) == value
    }
}

fn first<const SIZE: usize>(item: &[u8]) -> [u8; SIZE] {
    *item.first_chunk().expect("an item has the size of its type")
}
