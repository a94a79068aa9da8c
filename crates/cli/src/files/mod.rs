//! Reading and writing files.

pub use byzopt_formats::{
    Format, Stored, inert, read_config, read_text, remove_drafts, require_folder, write_rows,
    write_vector, write_whole,
};
