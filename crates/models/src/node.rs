//! How the command and Python show an update to this crate.

use byzopt_formats::Dtype;

use crate::error::Error;
use crate::view::Holder;

/// A place in one client's update: the whole of it, a container within it, or an entry.
///
/// All that a node says is its client's word. So [`content`](Self::content) must take little work
/// whatever the node holds; the other methods are called only once its size has been approved.
pub trait Node: Sized {
    /// The values of an array, as many as its shape says.
    type Bytes: Holder;

    /// What messages call an entry.
    const NOUN: &str;

    /// What this is, without its values.
    fn content(&self) -> Result<Content, Failure>;

    /// A container that is a list of plain numbers, as the array that it stands for.
    fn as_numbers(&self) -> Result<Option<Numbers>, Failure> {
        Ok(None)
    }

    /// The items of a container in their own order, and no more than its content said.
    fn children(&self) -> Result<Vec<(Key, Self)>, Failure>;

    /// The values of an array.
    fn read(&self) -> Result<Self::Bytes, Failure>;

    /// Whether two non-numbers of one description have the same value.
    fn equals(&self, other: &Self) -> Result<bool, Failure>;

    /// For a LoRA factor of this rank in this `module`, what its product is multiplied by.
    fn lora_scale(&self, _module: &str, _rank: usize) -> f64 {
        1.0
    }

    /// The place that these keys lead to, as messages write it. It must not be able to flood a log.
    fn show_path(path: &[Key]) -> String;

    /// A shape, as messages write it.
    fn show_shape(shape: &[usize]) -> String;

    /// A dtype, as messages write it.
    fn show_dtype(dtype: Dtype) -> &'static str;
}

/// What a node is.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// A mapping or a sequence, with this many items.
    Container(usize),
    /// An array, or a single number.
    Numbers(Numbers),
    /// Anything else, such as a string.
    Other {
        /// Its type, worded as in "the unsupported type str".
        description: String,
        /// What a comparison with it may cost. Equal values have equal sizes.
        size: usize,
    },
}

/// An array without its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers {
    /// The type of the values that [`Node::read`] gives.
    pub dtype: Dtype,
    /// Empty for a single number.
    pub shape: Vec<usize>,
    /// Whether the client chose that dtype.
    pub origin: Origin,
}

/// How numbers were written. Those without a dtype are often settings, and not parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An array or a tensor.
    Typed,
    /// The language's own numbers, alone or in a list.
    Plain,
    /// A list of the language's own integers, under a name.
    Indices,
}

/// What leads from a container to one of its items.
#[derive(Clone, Debug)]
pub struct Key {
    /// The same text for equal keys, and for no others. Its order is the order of the columns.
    pub spelling: String,
    /// The key's part of the dotted path that globs match.
    pub name: String,
}

/// Why a node could not answer.
#[derive(Debug)]
pub enum Failure {
    /// What is wrong with the client's update, worded to follow the client's name. The place is
    /// added to it.
    Client(String),
    /// A plain number is too large for the dtype that it was given.
    Overflow,
    /// The failure is the server's, such as a lack of memory. It ends the call, and blames nobody.
    Server(Box<dyn std::error::Error + Send + Sync>),
}

impl Failure {
    /// What is wrong with the client, or else the error that ends the call.
    pub(crate) fn cause(self) -> Result<String, Error> {
        match self {
            Self::Client(cause) => Ok(cause),
            Self::Overflow => Ok("holds a number that is too large".into()),
            Self::Server(cause) => Err(Error::Server(cause)),
        }
    }
}

/// The words that end a message about this place.
pub(crate) fn at<N: Node>(path: &[Key]) -> String {
    if path.is_empty() { String::new() } else { format!(" at {}", N::show_path(path)) }
}

pub(crate) fn other_shape<N: Node>(own: &[usize], wanted: &[usize]) -> String {
    format!("has the shape {} instead of {}", N::show_shape(own), N::show_shape(wanted))
}

pub(crate) fn dotted(path: &[Key]) -> String {
    path.iter().map(|key| key.name.as_str()).collect::<Vec<_>>().join(".")
}
