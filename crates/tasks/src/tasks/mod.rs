//! The learning tasks, one a file, and the problem that a task makes of a data set.

mod entropy;
mod learning;
mod oracle;
mod problem;
mod score;
mod setup;
mod task;
#[cfg(test)]
mod tests;
mod weights;

mod cleaning;
mod loss_tuning;
mod regularization;
mod representation;

pub use oracle::Learner;
pub use problem::Problem;
pub use score::Score;
pub use setup::Setup;
pub use task::Task;
pub use weights::Weight;
