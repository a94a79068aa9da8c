//! A task on a data set, divided among clients.

use std::sync::Arc;

use byzopt::Real;
use byzopt_fed::Point;

use super::cleaning;
use super::learning::Learning;
use super::oracle::Learner;
use super::score::{self, Score};
use super::setup::Setup;
use super::task::Task;
use crate::data::{Dataset, Model};
use crate::error::Error;
use crate::network::Network;
use crate::split::{Plan, Share, divide};
use crate::stream::{Purpose, stream};

/// Of x and y, over all clients. Their messages alone then take 16 GiB.
const MOST_VALUES: u64 = 1 << 32;

/// A task on a data set, divided among clients. The [crate's example](crate) runs one.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(super) task: Task,
    pub(super) learning: Arc<Learning>,
    pub(super) shares: Vec<Share>,
    holdout: Vec<usize>,
    seed: u64,
}

impl Problem {
    /// Divides the rows and builds the network. The data is shared, not copied.
    ///
    /// # Errors
    ///
    /// If a choice is out of range, the split cannot give each client two rows, or the clients
    /// together would hold over 2³² values of x and y.
    pub fn new(data: &Dataset, setup: &Setup) -> Result<Self, Error> {
        setup.validate()?;
        let Setup { task, split, clients, validation, holdout, seed, .. } = *setup;
        let classes = data.classes().len();
        let division = divide(&Plan {
            labels: data.labels(),
            classes,
            owners: data.training().owners(),
            owner_names: data.clients(),
            split,
            clients,
            holdout,
            validation,
            overlaps: task == Task::HyperCleaning && !setup.trusted,
            seed,
        })?;
        let network = match (setup.hidden, data.model()) {
            _ if task.is_linear() => Network::linear(data.features(), classes),
            (None, Model::Cnn) => Network::cnn(classes),
            (Some(hidden), _) | (None, Model::Mlp { hidden }) => {
                Network::mlp(data.features(), hidden, classes)
            }
        };
        let entries = match task {
            Task::HyperCleaning => {
                cleaning::entries(data, &division.shares, setup.corruption, seed)
            }
            _ => Vec::new(),
        };
        let learning = Learning {
            definition: task.definition(),
            data: data.clone(),
            network: Arc::new(network),
            lambda: setup.lambda.unwrap_or(task.default_lambda()),
            class_counts: division.class_counts,
            entries: entries.into(),
            training_rows: division.shares.iter().map(|share| share.training().len()).sum(),
            trusted: setup.trusted,
            flipped: false,
        };
        let (x, y) = learning.shape();
        if (x as u64 + y as u64).saturating_mul(clients as u64) > MOST_VALUES {
            return Err(Error::Invalid(format!(
                "x has {x} values and y {y}, and {clients} clients may hold at most {MOST_VALUES} \
                 together; take fewer clients, features or hidden units"
            )));
        }
        let learning = Arc::new(learning);
        Ok(Self { task, learning, shares: division.shares, holdout: division.holdout, seed })
    }

    /// One oracle for each client.
    pub fn oracles(&self) -> Vec<Learner> {
        let learner = |share| Learner { task: self.task, learning: self.learning.clone(), share };
        self.shares.iter().cloned().map(learner).collect()
    }

    /// The rows of each client.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }

    /// The seeded starting point.
    pub fn start<T: Real>(&self) -> Point<T> {
        let mut parameters = self.learning.network.initial(&mut stream(self.seed, Purpose::Start));
        let (upper, _) = self.learning.shape();
        if self.learning.definition.x_length.is_some() {
            return Point::start(vec![T::zero(); upper], parameters);
        }
        let last_layer = parameters.split_off(upper);
        Point::start(parameters, last_layer)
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
