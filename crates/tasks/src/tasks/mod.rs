//! A task on a data set, divided among clients.

mod cleaning;
mod entropy;
mod loss_tuning;
mod oracle;
mod regularization;
mod representation;
mod score;
mod setup;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use byzopt::Real;
use byzopt_fed::Point;

use crate::data::{Dataset, Model, Samples};
use crate::error::Error;
use crate::network::Network;
use crate::split::{self, Share};
use crate::stream::{Purpose, stream};
pub use cleaning::Weight;
pub use oracle::Learner;
pub use score::Score;
pub use setup::{Setup, Task};

/// Of x and y, over all clients. Their messages alone then take 16 GiB.
const MOST_VALUES: u64 = 1 << 32;

/// Some rows of a set of samples.
type Rows<'a> = (&'a Samples, &'a [usize]);

/// What the clients of a problem have in common.
#[derive(Clone, Debug)]
struct Learning {
    task: Task,
    data: Dataset,
    network: Arc<Network>,
    lambda: f64,
    /// Of the rows that the split deals from.
    class_counts: Vec<usize>,
    /// In hyper-cleaning, one for each row of the data. A copy for a client shares them.
    entries: Arc<[cleaning::Entry]>,
    /// The rows in the lower losses of all clients.
    training_rows: usize,
    trusted: bool,
    /// Set only in the copy that a label-flipping client holds.
    flipped: bool,
}

impl Learning {
    /// The class that the losses take a row with this label for.
    fn class(&self, label: usize) -> usize {
        if self.flipped { self.network.classes() - 1 - label } else { label }
    }

    /// The lengths of x and y.
    fn shape(&self) -> (usize, usize) {
        let (all, last) = (self.network.parameters(), self.network.last_layer_parameters());
        match self.task {
            Task::HyperRepresentation => (all - last, last),
            Task::LossTuning => (2 * self.network.classes(), all),
            Task::HyperCleaning => (self.training_rows, all),
            Task::Regularization => (self.data.features(), all),
        }
    }

    fn require_shape<T>(&self, x: &[T], y: &[T]) -> Result<(), Error> {
        require_length("x", x.len(), self.shape().0)?;
        require_length("y", y.len(), self.shape().1)
    }
}

fn require_length(name: &str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name} has {found} values, but the task needs {expected}")))
}

/// A task on a data set, divided among clients. The [crate's example](crate) runs one.
#[derive(Clone, Debug)]
pub struct Problem {
    learning: Arc<Learning>,
    shares: Vec<Share>,
    holdout: Vec<usize>,
    seed: u64,
}

impl Problem {
    /// Deals the rows and builds the network. The data is shared, not copied.
    ///
    /// # Errors
    ///
    /// If a choice is out of range, the split cannot give each client two rows, or the clients
    /// together would hold over 2³² values of x and y.
    pub fn new(data: &Dataset, setup: &Setup) -> Result<Self, Error> {
        setup.validate()?;
        let dealt = split::divide(data, setup)?;
        let classes = data.classes().len();
        let network = match (setup.hidden, data.model()) {
            _ if setup.task.is_linear() => Network::linear(data.features(), classes),
            (None, Model::Cnn) => Network::cnn(classes),
            (Some(hidden), _) | (None, Model::Mlp { hidden }) => {
                Network::mlp(data.features(), hidden, classes)
            }
        };
        let entries = match setup.task {
            Task::HyperCleaning => {
                cleaning::entries(data, &dealt.shares, setup.corruption, setup.seed)
            }
            _ => Vec::new(),
        };
        let learning = Learning {
            task: setup.task,
            data: data.clone(),
            network: Arc::new(network),
            lambda: setup.lambda.unwrap_or(setup.task.default_lambda()),
            class_counts: dealt.class_counts,
            entries: entries.into(),
            training_rows: dealt.shares.iter().map(|share| share.training().len()).sum(),
            trusted: setup.trusted,
            flipped: false,
        };
        let ((x, y), clients) = (learning.shape(), setup.clients);
        if (x as u64 + y as u64).saturating_mul(clients as u64) > MOST_VALUES {
            return Err(Error::Invalid(format!(
                "x has {x} values and y {y}, and {clients} clients may hold at most {MOST_VALUES} \
                 together; take fewer clients, features or hidden units"
            )));
        }
        let learning = Arc::new(learning);
        Ok(Self { learning, shares: dealt.shares, holdout: dealt.holdout, seed: setup.seed })
    }

    /// One oracle for each client.
    pub fn oracles(&self) -> Vec<Learner> {
        let learner =
            |share: &Share| Learner { learning: self.learning.clone(), share: share.clone() };
        self.shares.iter().map(learner).collect()
    }

    /// The rows of each client.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }

    /// The seeded starting point.
    pub fn start<T: Real>(&self) -> Point<T> {
        let mut parameters = self.learning.network.initial(&mut stream(self.seed, Purpose::Start));
        let (upper, _) = self.learning.shape();
        match self.learning.task {
            Task::HyperRepresentation => {
                let last_layer = parameters.split_off(upper);
                Point::start(parameters, last_layer)
            }
            _ => Point::start(vec![T::zero(); upper], parameters),
        }
    }

    /// The score on the test rows, computed on the current rayon pool.
    ///
    /// # Errors
    ///
    /// If x or y has the wrong length.
    pub fn score_test<T: Real>(&self, x: &[T], y: &[T]) -> Result<Score, Error> {
        let samples = self.learning.data.test();
        let rows: Vec<usize> = (0..samples.labels().len()).collect();
        score::score(&self.learning, (x, y), (samples, &rows))
    }

    /// The score on the rows of [`Setup::holdout`], if there are any.
    ///
    /// # Errors
    ///
    /// If x or y has the wrong length.
    pub fn score_holdout<T: Real>(&self, x: &[T], y: &[T]) -> Result<Option<Score>, Error> {
        let rows = (self.learning.data.training(), self.holdout.as_slice());
        (!self.holdout.is_empty()).then(|| score::score(&self.learning, (x, y), rows)).transpose()
    }
}
