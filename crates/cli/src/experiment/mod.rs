//! Experiments: their configs, the folders that hold them, and the loop that runs them.

mod checkpoint;
mod cleaning;
mod config;
mod drive;
mod engine;
mod folder;
#[cfg(test)]
mod fuzz;
mod grid;
mod library;
mod lock;
mod metrics;
pub mod presets;
mod results;
mod summary;
mod sweep;

pub use config::{Config, Draft};
pub use drive::{Pace, run};
pub use folder::{RUN, WEIGHTS};
pub use library::Library;
pub use metrics::{Metrics, Status};
pub use results::{Results, Run, load};
pub use sweep::sweep;
