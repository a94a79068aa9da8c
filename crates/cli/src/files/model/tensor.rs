//! All that a model file says of a tensor but its values.

use byzopt_models::Dtype;

use super::{Faulty, MOST_AXES, dtype};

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
    /// A string or a date of NumPy's, with its code and its size in bytes.
    Other(String, usize),
}

impl Tensor {
    /// Refuses a shape whose number of bytes overflows.
    pub fn new(name: String, item: Item, shape: Vec<usize>) -> Faulty<Self> {
        let bytes =
            shape.iter().try_fold(item.size().max(1), |bytes, &axis| bytes.checked_mul(axis));
        if bytes.is_none() || shape.len() > MOST_AXES {
            return Err("has a shape too large for any file".into());
        }
        Ok(Self { name, item, shape })
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.count() * self.item.size()
    }
}

impl Item {
    pub fn size(&self) -> usize {
        match self {
            Self::Number(dtype) => dtype.size(),
            Self::Other(_, size) => *size,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Number(dtype) => dtype.name(),
            Self::Other(..) => "strings or dates",
        }
    }

    pub fn in_safetensors(&self) -> Option<&'static str> {
        if let Self::Number(dtype) = self { dtype::in_safetensors(*dtype) } else { None }
    }

    /// With its byte order.
    pub fn in_numpy(&self) -> Option<String> {
        match self {
            Self::Number(dtype) => dtype::in_numpy(*dtype).map(|code| format!("<{code}")),
            Self::Other(code, _) => Some(code.clone()),
        }
    }
}
