//! Why a command could not do its job. The libraries' messages name the file and the line.

pub type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;
