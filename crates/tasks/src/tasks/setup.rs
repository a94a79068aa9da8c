//! What to learn, and among how many clients.

use std::fmt;
use std::str::FromStr;

use byzopt::grammar::Call;

use crate::error::{Error, require};
use crate::split::Split;

/// A bilevel learning task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// `hyper-representation`: y is the network's last layer, and x all layers before it.
    #[default]
    HyperRepresentation,
    /// `loss-tuning`: y is the network, and x scales and shifts each class's logit in training.
    LossTuning,
    /// `hyper-cleaning`: y is a linear classifier, and x holds the logit of each training row's
    /// weight in its loss. [`Problem::weights`](crate::Problem::weights) reads them.
    HyperCleaning,
    /// `regularization`: y is a linear classifier, and x holds the logarithm of each feature's
    /// penalty.
    Regularization,
}

impl Task {
    /// Every task.
    #[doc(hidden)]
    pub const ALL: &[Self] =
        &[Self::HyperRepresentation, Self::LossTuning, Self::HyperCleaning, Self::Regularization];

    /// The name that it is parsed from.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::HyperRepresentation => "hyper-representation",
            Self::LossTuning => "loss-tuning",
            Self::HyperCleaning => "hyper-cleaning",
            Self::Regularization => "regularization",
        }
    }

    /// Whether y is a linear classifier, so that [`Setup::hidden`] has no effect.
    #[doc(hidden)]
    pub fn is_linear(self) -> bool {
        matches!(self, Self::HyperCleaning | Self::Regularization)
    }

    /// The λ that [`Setup::lambda`] defaults to.
    pub fn default_lambda(self) -> f64 {
        match self {
            Self::HyperRepresentation | Self::HyperCleaning => 1e-3,
            Self::Regularization => 1e-4,
            Self::LossTuning => 0.0,
        }
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let call = Call::parse(text).map_err(Error::Invalid)?;
        let task = Self::ALL.iter().copied().find(|task| task.name() == call.name());
        let names: Vec<&str> = Self::ALL.iter().map(|task| task.name()).collect();
        let task = task.ok_or_else(|| call.unknown("task", &names));
        task.and_then(|task| call.finish().map(|()| task)).map_err(Error::Invalid)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The choices behind a [`Problem`](crate::Problem). Start from [`Setup::new`] and assign the
/// fields you need.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// The task.
    pub task: Task,
    /// The number of clients, attackers included.
    pub clients: usize,
    /// How the training rows are dealt to the clients. Default `iid`.
    pub split: Split,
    /// The λ of the lower loss's term (λ/2)‖y‖². Default [`Task::default_lambda`].
    pub lambda: Option<f64>,
    /// The width of the MLP's hidden layer. Default 32 for the digits, the CNN for CIFAR-10, and
    /// 200 otherwise. A width puts an MLP on CIFAR-10 too. The tasks with a linear classifier
    /// ignore it.
    pub hidden: Option<usize>,
    /// The part of each client's rows that its upper loss uses, in (0, 1). Default 0.2 with
    /// `shards` and 0.5 otherwise.
    pub validation: Option<f64>,
    /// The part of the training rows that no client gets, for
    /// [`Problem::score_holdout`](crate::Problem::score_holdout), in [0, 1). They are the same
    /// for every seed. Default 0.
    pub holdout: f64,
    /// In hyper-cleaning, the probability that a training row's label is redrawn, uniformly from
    /// all classes. Default 0.
    pub corruption: f64,
    /// In hyper-cleaning, whether the validation rows' labels are taken to be right. If not, every
    /// row of a client serves both losses, and the upper one is the mean of 1 − p_label, which
    /// wrong labels do not mislead. Default true.
    pub trusted: bool,
    /// The seed of the split, the corruption and the starting point. Default 0.
    pub seed: u64,
}

impl Setup {
    /// The default choices for this task and number of clients.
    pub fn new(task: Task, clients: usize) -> Self {
        let split = Split::default();
        Self {
            task,
            clients,
            split,
            lambda: None,
            hidden: None,
            validation: None,
            holdout: 0.0,
            corruption: 0.0,
            trusted: true,
            seed: 0,
        }
    }

    /// What [`Setup::hidden`] defaults to on the data of this name or path, found without reading
    /// the data. `None` stands for the CNN.
    #[doc(hidden)]
    pub fn default_hidden(data: &str) -> Option<usize> {
        match data {
            "digits" => Some(32),
            "cifar10" => None,
            _ => Some(200),
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        require(self.clients > 0, "the number of clients", "at least 1", self.clients)?;
        if let Some(lambda) = self.lambda {
            require(
                (0.0..f64::INFINITY).contains(&lambda),
                "lambda",
                "finite and at least 0",
                lambda,
            )?;
        }
        if let Some(hidden) = self.hidden {
            require((1..=65_536).contains(&hidden), "the hidden width", "from 1 to 65536", hidden)?;
        }
        if let Some(part) = self.validation {
            require(part > 0.0 && part < 1.0, "the validation part", "above 0 and below 1", part)?;
        }
        let rate = self.corruption;
        require((0.0..=1.0).contains(&rate), "the corruption", "from 0 to 1", rate)?;
        let valid = (0.0..1.0).contains(&self.holdout);
        require(valid, "the holdout", "at least 0 and below 1", self.holdout)
    }
}
