//! The named choices of a config that no other library defines.

use std::fmt;
use std::path::Path;

use byzopt_tasks::Task;

/// A fixed set of choices, each known by the text that it displays.
pub trait Choice: fmt::Display + Sized {
    /// What a message calls one.
    const KIND: &str;

    fn all() -> Vec<Self>;
}

/// A learning task, or the quadratic one, which needs no data.
#[derive(Clone, Copy)]
pub enum AnyTask {
    Learning(Task),
    Quadratic,
}

impl Choice for AnyTask {
    const KIND: &str = "task";

    fn all() -> Vec<Self> {
        Task::ALL.iter().copied().map(Self::Learning).chain([Self::Quadratic]).collect()
    }
}

impl fmt::Display for AnyTask {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(if let Self::Learning(task) = self { task.name() } else { "quadratic" })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Digits,
    Mnist,
    FashionMnist,
    Cifar10,
    Covtype,
    /// The path of a user's own table. It is absolute, so a stored config works from any folder.
    Table(String),
}

impl Data {
    pub fn table(&self) -> Option<&Path> {
        if let Self::Table(path) = self { Some(Path::new(path)) } else { None }
    }
}

impl Choice for Data {
    const KIND: &str = "data set";

    fn all() -> Vec<Self> {
        vec![Self::Digits, Self::Mnist, Self::FashionMnist, Self::Cifar10, Self::Covtype]
    }
}

impl fmt::Display for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Digits => "digits",
            Self::Mnist => "mnist",
            Self::FashionMnist => "fashion-mnist",
            Self::Cifar10 => "cifar10",
            Self::Covtype => "covtype",
            Self::Table(path) => path,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    Constant,
    Cosine,
}

impl Choice for Schedule {
    const KIND: &str = "schedule";

    fn all() -> Vec<Self> {
        vec![Self::Constant, Self::Cosine]
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(if *self == Self::Cosine { "cosine" } else { "constant" })
    }
}
