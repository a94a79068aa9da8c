//! The solvers, with one folder for each family that shares its code.
//!
//! In a folder, `mod.rs` has the names and parameters, `server.rs` implements
//! [`ServerHalf`](server_half::ServerHalf), and `client.rs` implements
//! [`ClientHalf`](client_half::ClientHalf). The rest of the crate reaches them only through the
//! enums that [`solvers`](dispatch::solvers) makes of the list below.

pub(crate) mod client_half;
mod dispatch;
pub(crate) mod neumann;
pub(crate) mod server_half;

pub(crate) mod adbo;
pub(crate) mod br_fedbi;
pub(crate) mod prometheus;
pub(crate) mod sub_loop;

// Stored states number the families in this order, so a new one goes last.
dispatch::solvers! {
    br_fedbi::BrFedBi,
    sub_loop::SubLoop,
    adbo::Adbo,
    prometheus::Prometheus,
}
