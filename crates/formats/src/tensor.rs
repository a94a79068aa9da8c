//! What every binary format says of a tensor, and what can be wrong with it.

use std::fmt::Display;
use std::io::Read;

use npyz::TypeStr;

use crate::dtype::Dtype;
use crate::wording::quote;

/// NumPy's own limit.
pub const MOST_AXES: usize = 64;

/// A tensor without its values. Wherever they go with it, they are little-endian and in C order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: String,
    pub item: Item,
    pub shape: Vec<usize>,
}

/// The type of one value.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Number(Dtype),
    /// A string or a date of NumPy's. It keeps its byte order.
    Other(TypeStr),
}

/// Why a file gives no tensor, worded to follow the file's name. A caller that knows what the file
/// is for can give better advice from the variants.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// What is wrong with the header of a `.npy` file, as a sentence.
    #[error("cannot be read ({0})")]
    Header(String),
    #[error("has pickled Python objects")]
    Pickled,
    #[error(
        "is a pickled PyTorch checkpoint, which could run code when it is opened. Convert it to \
         .safetensors: `model.save_pretrained(folder)`, or \
         `safetensors.torch.save_file(torch.load(path, weights_only=True), 'model.safetensors')`"
    )]
    Torch,
    #[error("has the unsupported dtype {}", quote(.0))]
    Dtype(String),
    #[error("has a shape too large for any file")]
    TooLarge { shape: Vec<usize>, held: u64 },
    #[error("holds {held} bytes of data, but its header claims {claimed}")]
    Length { shape: Vec<usize>, held: u64, claimed: u64 },
    /// The error of the stream, such as a wrong checksum.
    #[error("is cut short or damaged ({0})")]
    Damaged(String),
    #[error("{0}")]
    Other(String),
    /// The only variant that does not blame the file.
    #[error("needs more memory than there is, for {0} values")]
    OutOfMemory(usize),
}

impl Fault {
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string().replace(char::is_control, " "))
    }

    pub(crate) fn other<T>(cause: impl Into<String>) -> Result<T, Self> {
        Err(Self::Other(cause.into()))
    }
}

impl Tensor {
    /// Checks the shape against the number of bytes that the file has `held` for the values.
    pub(crate) fn new(name: &str, item: Item, shape: Vec<usize>, held: u64) -> Result<Self, Fault> {
        let bytes =
            shape.iter().try_fold(item.size().max(1), |bytes, &axis| bytes.checked_mul(axis));
        if bytes.is_none() || shape.len() > MOST_AXES {
            return Err(Fault::TooLarge { shape, held });
        }
        let tensor = Self { name: name.into(), item, shape };
        match tensor.bytes() as u64 {
            claimed if claimed == held => Ok(tensor),
            claimed => Err(Fault::Length { shape: tensor.shape, held, claimed }),
        }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.count() * self.item.size()
    }

    /// An empty vector with room for the values.
    pub(crate) fn room(&self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.bytes()).map_err(|_| Fault::OutOfMemory(self.count()))?;
        Ok(bytes)
    }
}

impl Item {
    /// In bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Number(dtype) => dtype.size(),
            Self::Other(code) => code.num_bytes().unwrap_or(usize::MAX),
        }
    }

    pub fn dtype(&self) -> Option<Dtype> {
        if let Self::Number(dtype) = *self { Some(dtype) } else { None }
    }

    /// As in `<f4`, if NumPy has this type.
    pub fn in_numpy(&self) -> Option<TypeStr> {
        match self {
            Self::Number(dtype) => format!("<{}", dtype.in_numpy()?).parse().ok(),
            Self::Other(code) => Some(code.clone()),
        }
    }
}

/// Appends the next `length` bytes of `stream` to `bytes`.
pub(crate) fn append(
    stream: &mut impl Read,
    length: usize,
    mut bytes: Vec<u8>,
) -> Result<Vec<u8>, Fault> {
    match stream.take(length as u64).read_to_end(&mut bytes).map_err(Fault::damaged)? {
        read if read == length => Ok(bytes),
        _ => Fault::other("is cut short"),
    }
}
