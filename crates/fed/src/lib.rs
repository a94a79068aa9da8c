//! Byzantine-robust federated bilevel optimization: solvers, attacks and a simulator.
//!
//! The problem is to minimise Φ(x) = f(x, y\*(x)), where y\*(x) minimises g(x, ·), and f and g are
//! the means of the honest clients' losses. With an empty y it is single-level: minimise f(x).
//!
//! ```
//! use byzopt_fed::{Batch, Lower, Oracle, OracleError, Point, Settings, Simulation, Upper, Xyz};
//!
//! /// g = a·y²/2 − xy and f = (y − 1)²/2, so the best x is the mean of a.
//! struct Scalar(f64);
//!
//! impl Oracle<f64> for Scalar {
//!     fn lower(&mut self, x: &[f64], y: &[f64], _: &Batch, out: Lower<f64>) -> Result<f64, OracleError> {
//!         if let Some(gradient) = out.gradient {
//!             gradient[0] = self.0 * y[0] - x[0];
//!         }
//!         if let Some(product) = out.hessian_product {
//!             product[0] = self.0 * out.direction[0];
//!         }
//!         if let Some(product) = out.cross_product {
//!             product[0] = -out.direction[0];
//!         }
//!         Ok(self.0 * y[0] * y[0] / 2.0 - x[0] * y[0])
//!     }
//!
//!     fn upper(&mut self, _: &[f64], y: &[f64], _: &Batch, out: Upper<f64>) -> Result<f64, OracleError> {
//!         if let Some(gradient) = out.gradient_x {
//!             gradient[0] = 0.0;
//!         }
//!         if let Some(gradient) = out.gradient_y {
//!             gradient[0] = y[0] - 1.0;
//!         }
//!         Ok((y[0] - 1.0).powi(2) / 2.0)
//!     }
//! }
//!
//! let clients = (0..5).map(|_| Scalar(2.0)).collect();
//! let mut settings = Settings::new("br-fedbim".parse()?, Xyz::all(0.1));
//! settings.tolerated = 1;
//! let start = Point::start(vec![4.0], vec![0.0]);
//! let mut run = Simulation::new(clients, start, "cwtm".parse()?, &settings)?
//!     .attacked("far".parse()?, [4])?;
//! run.run(1000)?;
//! assert!((run.server().point().x[0] - 2.0).abs() < 1e-6);
//! # Ok::<(), byzopt_fed::Error>(())
//! ```
//!
//! - An [`Oracle`] is one client's problem; [`check_derivatives`] tests it, and [`estimate()`]
//!   measures how much the clients differ at a point.
//! - A solver has two halves that do no I/O: the [`Server`] issues a [`Request`], and each
//!   [`Client`] replies. The state of both can be saved with serde.
//! - A [`Simulation`] drives both halves, with an [`Attack`] between them, in the virtual time of a
//!   [`Timing`].

mod attacks;
mod batch;
mod catalogue;
mod client;
mod cost;
mod derivatives;
mod error;
mod estimate;
mod oracle;
#[doc(hidden)]
pub mod own;
mod ownership;
mod request;
mod server;
mod settings;
mod simulation;
mod solvers;
mod stored;
mod stream;
mod timing;
mod vector;
mod xyz;

pub use attacks::Attack;
pub use batch::Batch;
pub use client::Client;
pub use cost::Cost;
pub use derivatives::{DerivativeErrors, check_derivatives};
pub use error::{Error, OracleError};
pub use estimate::{Estimate, estimate};
pub use oracle::{Loss, Lower, Oracle, Upper};
pub use ownership::ownership_warning;
pub use request::Request;
pub use server::{Server, ServerState};
pub use settings::Settings;
pub use simulation::{Simulation, Snapshot, Status, attackers_in_samples, sampling_warning};
pub use solvers::Solver;
pub use timing::Timing;
pub use xyz::{Point, Xyz};
