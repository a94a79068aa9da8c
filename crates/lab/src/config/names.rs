//! The named choices of a config that no other library defines.

use std::path::Path;

use byzopt_tasks::Task;

/// One of a fixed set of choices.
pub trait Choice: PartialEq + Sized {
    /// What a message calls one.
    const KIND: &str;

    fn all() -> Vec<(&'static str, Self)>;

    fn name(&self) -> &'static str {
        Self::all().into_iter().find(|(_, choice)| choice == self).map_or("", |(name, _)| name)
    }
}

/// A learning task, or the quadratic one, which needs no data.
#[derive(Clone, Copy, PartialEq)]
pub enum AnyTask {
    Learning(Task),
    Quadratic,
}

impl Choice for AnyTask {
    const KIND: &str = "task";

    fn all() -> Vec<(&'static str, Self)> {
        let learning = Task::ALL.iter().map(|&task| (task.name(), Self::Learning(task)));
        learning.chain([("quadratic", Self::Quadratic)]).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    Constant,
    Cosine,
}

impl Choice for Schedule {
    const KIND: &str = "schedule";

    fn all() -> Vec<(&'static str, Self)> {
        vec![("constant", Self::Constant), ("cosine", Self::Cosine)]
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

impl Choice for Data {
    const KIND: &str = "data set";

    fn all() -> Vec<(&'static str, Self)> {
        vec![
            ("digits", Self::Digits),
            ("mnist", Self::Mnist),
            ("fashion-mnist", Self::FashionMnist),
            ("cifar10", Self::Cifar10),
            ("covtype", Self::Covtype),
        ]
    }
}

impl Data {
    pub fn table(&self) -> Option<&Path> {
        if let Self::Table(path) = self { Some(Path::new(path)) } else { None }
    }

    pub fn name_or_path(&self) -> &str {
        if let Self::Table(path) = self { path } else { self.name() }
    }
}
