//! Downloading a published data set.

mod catalogue;
mod fetch;
mod mirror;
#[cfg(test)]
mod tests;

pub use fetch::Download;
pub use mirror::Mirror;
