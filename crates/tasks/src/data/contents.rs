//! What every reader gives.

use super::samples::Samples;

/// The part of the rows that tests, where the data comes without a test set.
pub(super) const TEST_PART: f64 = 0.2;

/// The network that suits a data set.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Model {
    Mlp { hidden: usize },
    Cnn,
}

impl Model {
    pub(super) const USUAL: Self = Self::Mlp { hidden: 200 };
}

#[derive(Debug)]
pub(super) struct Contents {
    pub(super) training: Samples,
    pub(super) test: Samples,
    pub(super) model: Model,
    pub(super) classes: Vec<String>,
    pub(super) clients: Vec<String>,
    /// Each training row's number in the source. Empty if the two are the same.
    pub(super) rows: Vec<usize>,
    /// The line of each row of the source, if that is text.
    pub(super) lines: Vec<usize>,
    pub(super) notes: Vec<String>,
}

impl Contents {
    /// The classes of every published set of images are numbered from 0 to 9.
    pub(super) const CLASSES: u8 = 10;

    pub(super) fn published(training: Samples, test: Samples, model: Model) -> Self {
        let classes = (0..Self::CLASSES).map(|class| class.to_string()).collect();
        let (clients, rows, lines, notes) = Default::default();
        Self { training, test, model, classes, clients, rows, lines, notes }
    }
}
